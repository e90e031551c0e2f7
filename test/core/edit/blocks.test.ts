import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import type { Edit } from "../../../src/core/edit/apply.js";
import { applyEdits } from "../../../src/core/edit/apply-all.js";
import { parseBlocks } from "../../../src/core/edit/blocks.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const block = (search: string, replace: string) => `<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n`;
const AB = block("a\n", "b\n");
const FILES: Record<string, string> = { "a.js": "first();\nsecond();\n", "b.js": "other();\n" };

async function applied(...edits: Edit[]) {
  const read = async (path: string) => (FILES[path] === undefined ? null : Buffer.from(FILES[path]));
  const result = await applyEdits(edits, read, treeSitterSyntax(GRAMMARS));
  if (result.kind === "refused") return result.reason;
  return Object.fromEntries([...result.files].map(([path, content]) => [path, Buffer.from(content).toString()]));
}

test.each([
  ["src/a.py", `Like so:\n\nsrc/a.py\n\`\`\`python\n${AB}\`\`\``],
  ["src/a.py", `\`\`\`python\n### src/a.py\n${AB}\`\`\``],
  ["src/a.py", `**\`src/a.py\`**:\r\n\`\`\`\r\n${AB.replaceAll("\n", "\r\n")}`],
  ["docs/café notes.md", `docs/café notes.md\n${AB}`],
  ["Makefile", `Makefile\n${AB}`],
  ["pkg/__init__.py", `File: pkg/__init__.py\n${AB}`],
])("a reply's block for %s is read", (path, reply) => {
  expect(parseBlocks(reply)).toEqual({ kind: "parsed", edits: [{ path, search: "a\n", replace: "b\n" }] });
});

test("a block without a path belongs to the file before", () => {
  const blocks = parseBlocks(`a.py\n${AB}\nAnd then, in the same src/a.py\nNext:\n${block("", "c\n")}`);
  expect(blocks).toMatchObject({ edits: [{ path: "a.py" }, { path: "a.py", search: "", replace: "c\n" }] });
});

test.each([
  ["no SEARCH/REPLACE block", "I cannot fix this."],
  ["names no file", AB],
  ["block 2 has no end", `a.py\n${AB}<<<<<<< SEARCH\ncut off`],
  ["block 1 has no end", `a.py\n<<<<<<< SEARCH\nx\n${AB}`],
  ["has no start", "a.py\n=======\nb\n>>>>>>> REPLACE"],
  ["exactly one =======", `a.rst\n${block("Changes\n=======\n", "b\n")}`],
])("a malformed reply is refused: %s", (reason, reply) => {
  expect(parseBlocks(reply)).toEqual({ kind: "refused", reason: expect.stringContaining(reason) });
});

test("edits apply in order, each to the result of the last", async () => {
  const files = await applied(
    { path: "a.js", search: "first();", replace: "try {\nfirst();" },
    { path: "./a.js", search: "second();", replace: "} finally { second(); }" },
    { path: "b.js", search: "other();", replace: "other();" },
    { path: "src/数据.js", search: "", replace: "made();\n" },
  );
  expect(files).toEqual({ "a.js": "try {\nfirst();\n} finally { second(); }\n", "src/数据.js": "made();\n" });
});

test("a block stated twice applies once", async () => {
  const edit = { path: "b.js", search: "other();\n", replace: "other();\nmore();\n" };
  expect(await applied(edit, edit)).toEqual({ "b.js": "other();\nmore();\n" });
});

test("one bad edit refuses the set", async () => {
  const good = { path: "a.js", search: "first", replace: "one" };
  expect(await applied(good, { path: "b.js", search: "absent", replace: "x" })).toContain("not in b.js");
  expect(await applied(good, { path: "a.js", search: "one", replace: "first" })).toContain("change nothing");
});

test.each(["../x", "/etc/x", "a/../../x", ".git/config", "sub/.GIT/hooks/x", "..\\x", "folder/", ""])(
  "the path %j is refused",
  async (path) => {
    expect(await applied({ path, search: "", replace: "x" })).toContain("cannot be edited");
  },
);
