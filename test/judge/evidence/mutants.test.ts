import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { idleLines } from "../../../src/judge/evidence/covered-sources.js";
import { hunksOf } from "../../../src/judge/evidence/sources.js";
import { parseSource } from "../../../src/judge/evidence/statements.js";
import { mutantsOf } from "../../../src/judge/evidence/survivors.js";

const syntax = treeSitterSyntax(GRAMMARS);

/** A file whose every line is new, and has run. */
async function covered(path: string, text: string) {
  const lines = Buffer.from(text)
    .toString("latin1")
    .split(/(?<=\n)/);
  const all = new Set(lines.map((_, index) => index + 1));
  return { ...(await parseSource(syntax, { path, lines })), changed: all, ran: all };
}

test.each([
  ["a.js", "const é = a + b < c;", "const é = a + b <= c;"],
  ["a.js", "\uFEFFif (a === b) go();\r\n", "\uFEFFif (a !== b) go();\r\n"],
  ["a.js", 'const a = "x < y" + b; // a < b', null],
  ["a.js", "console.log(a < b);", null],
  ["a.ts", "const a: Array<true> = new Set<number>();", null],
  ["a.tsx", "const a = <b>{c && d}</b>;", "const a = <b>{c || d}</b>;"],
  ["a.py", "a = b not in c\n", "a = b in c\n"],
  ["a.py", "a = b is not None\n", "a = b is None\n"],
  ["a.py", "a = f(*b, c=True)\n", "a = f(*b, c=False)\n"],
  ["a.py", "for a in b:\n    logger.debug(a + 1)\n", null],
  ["a.go", "package a\nfunc f(b *int) { *b += 1 }\n", "package a\nfunc f(b *int) { *b -= 1 }\n"],
])("the mutant of %s: %s", async (path, text, mutant) => {
  expect([...mutantsOf(await covered(path, text))].map(({ text }) => text)).toEqual(mutant ? [mutant] : []);
});

test("only a line that changed and ran is mutated", async () => {
  const source = await covered("a.js", "a(1 < 2);\nb(1 < 2);\nc(1 < 2);\n");
  const mutants = mutantsOf({ ...source, changed: new Set([2, 3]), ran: new Set([1, 2]) });
  expect([...mutants]).toMatchObject([{ line: 2, change: "< to <=" }]);
});

test("in a file that never loads, types are not idle lines", async () => {
  const text = "declare global {\n  const a: number;\n}\nexport type B = 1;\nexport const c = 1;\n";
  expect([...idleLines({ ...(await covered("a.ts", text)), ran: new Set() }).keys()]).toEqual([5]);
});

test("a hunk is a run of adjacent changes, numbered as in the patched file", () => {
  expect(hunksOf([..."abcdef"], [..."aXYcdfZ"])).toEqual([
    { line: 2, added: ["X", "Y"], removed: ["b"] },
    { line: 6, added: [], removed: ["e"] },
    { line: 7, added: ["Z"], removed: [] },
  ]);
});
