import { expect, test } from "vitest";
import { fromRoot } from "../../src/agents/prepare/capture.js";
import type { Sandbox } from "../../src/core/ports/sandbox.js";
import { changesTestSettings } from "../../src/ecosystems/test-settings.js";
import { submoduleUrls } from "../../src/environment/sources.js";
import { commitMessage } from "../../src/jobs/publish/commit.js";

// At this size, a search that starts again from each repeat would not end in minutes.
const many = (text: string) => text.repeat(200_000);

test("a path with a run of slashes is trimmed only at its ends", () => {
  const path = `a${many("//")}b`;
  expect(fromRoot({ root: "/repo" } as Sandbox, `/repo/././${path}//`)).toBe(path);
});

test("a commit's title is cut short", () => {
  expect(commitMessage({ title: many("[["), summary: "", closes: 1, held: false })).toMatch(/^.{1,600}\n\nFixes #1$/su);
});

test("submodules are read past blank lines and spaces, with CRLF and quotes", () => {
  const url = `a${many(" ")}b`;
  const text = `${many("\n")}x\r\n[submodule "a"]\r\n\tPath = "my lib" \r\n\turl=${url}\r\n`;
  expect([...submoduleUrls(Buffer.from(text))]).toEqual([["my lib", url]]);
});

test.each<[string, () => string]>([
  ["pom.xml", () => `${many("<plugin>")}surefire`],
  ["tsconfig.json", () => many('"files":[\n')],
  ["build.gradle", () => many("test {")],
  ["build.gradle", () => `withType(Test${many(" ")}x test {`],
  ["vite.config.ts", () => `test: { ${many('\\"')}`],
  ["a_test.go", () => many("func TestMain(\n")],
  ["Makefile", () => `${many("a=1\ntest=\n")}test: `],
])("a change is seen at the end of a %s that never closes (%#)", (path, text) => {
  expect(changesTestSettings(path, Buffer.from(`${text()}a`), Buffer.from(`${text()}b`))).toBe(true);
});
