import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { unreadableFile } from "../../../src/agents/prepare/unreadable.js";
import { makeRepository } from "../../support/git.js";
import { needs } from "../../support/needs.js";
import { testbedOf } from "./testbed.js";

const env = { NODE_PATH: join(import.meta.dirname, "../../../node_modules") };

/** What is said against a change to these files, or undefined. */
async function objection(changed: Record<string, string>, before: Record<string, string> = {}) {
  const project = makeRepository({ "README.md": "", ...before });
  const testbed = await testbedOf(project, { settings: { env } });
  const tree = project.commit(changed);
  return (await unreadableFile(testbed, tree, await project.repository.changes(testbed.base, tree)))?.text;
}

test.each([
  ["locales/fr.json", '{\n"a" 1}', "`locales/fr.json` cannot be read as JSON, at line 2: `colon expected`."],
  ["bin/cli.js", 'import "a";\nf(;\n', "`bin/cli.js` has a syntax error near line 2, which `node --check` confirms."],
  ["src/a.d.ts", "export type A = {;\n", "`src/a.d.ts` has a syntax error near line 1, which TypeScript confirms."],
])("%s fails the patch though no test loads it", async (path, text, finding) => {
  expect(await objection({ [path]: text })).toBe(finding);
});

test("valid code that the grammar misreads, fixtures and templates lose no patch", async () => {
  const changed = {
    "src/a.ts": 'export type * from "./x";\ninterface Box<in out T> { a: T }\n',
    "src/flow.js": "// @flow\nfunction f(a: string): void {}\n",
    "test/broken.json": "{",
    "samples/broken.yml": "a: b: c",
    "test/a.test.js": 'read("../samples/broken.yml");',
    "templates/index.js": "export const <%= name %> = 1;",
  };
  expect(await objection(changed)).toBeUndefined();
});

test("a file that its language's tool rejected already is left to the tests", async () => {
  expect(await objection({ "a.js": "let a: B = f(;" }, { "a.js": "let a: B = f();" })).toBeUndefined();
});

describe.each([
  ["python3", "--version", "a.py", "def f():\nreturn 1\n", "Python"],
  ["go", "version", "a.go", "package a\nfunc f( {\n", "`gofmt`"],
])("with %s", (program, option, path, text, tool) => {
  needs(program, `${program} ${option}`);
  test("a syntax error is confirmed", async () => {
    expect(await objection({ [path]: text })).toContain(`which ${tool} confirms`);
  });
});
