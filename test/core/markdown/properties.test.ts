import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { expect, test } from "vitest";
import { table } from "../../../src/core/markdown/layout.js";
import { code, plain, prose, verbatim } from "../../../src/core/markdown/safe.js";

const SEEDED = { seed: 11, numRuns: 400 };
const PIECES = [
  "a",
  " ",
  "`",
  "```",
  "~~~",
  "\n",
  "\t",
  "|",
  "\\",
  "<b>",
  "&amp;",
  "@ann",
  "Closes",
  " #1",
  "é",
  "😀",
  "[skip ci]",
];
const texts = (...more: string[]) =>
  fc.string({ unit: fc.constantFrom(...PIECES, ...more), maxLength: 30, size: "max" });
const CONTROLS = ["\r", "\0", "\u001b[31m", "\uFEFF"];
const parse = (markdown: string) =>
  fromMarkdown(markdown, { extensions: [gfmTable()], mdastExtensions: [gfmTableFromMarkdown()] }).children;
const asRead = (text: string) => text.replaceAll("\u2060", "");

test("a fenced block gives back exactly the text that went in", () => {
  const property = fc.property(texts(), (text) => {
    expect(parse(verbatim(`${text}\n`))).toMatchObject([{ type: "code", value: text }]);
  });
  fc.assert(property, SEEDED);
});

test("inline code reads as its text on one line, and moves no cell of a table", () => {
  const property = fc.property(texts(), (text) => {
    const [{ children }] = parse(`x ${code(text, 1000)} y`);
    expect(children.map(({ type }) => type)).toEqual(["text", "inlineCode", "text"]);
    expect(asRead(children[1].value).trim()).toBe(text.replace(/\s+/g, " ").trim());
    const [{ children: rows }] = parse(table(["a", "b"], [[code(text), "last"]]));
    expect(rows[1].children).toMatchObject([{ children: [{ type: "inlineCode" }] }, { children: [{ value: "last" }] }]);
  });
  fc.assert(property, SEEDED);
});

test("a title or commit message reads the same, and neither mentions, closes nor skips, whatever hides inside", () => {
  const property = fc.property(texts(), texts(...CONTROLS, "@", "Clo", "ses"), (visible, hidden) => {
    expect(asRead(plain(visible))).toBe(visible);
    expect(plain(hidden)).not.toMatch(/(?<![a-z\d])@\w|\bcloses\s+#\d|\[skip ci\]|[^\P{Cc}\n\t]/iu);
  });
  fc.assert(property, SEEDED);
});

test("prose keeps within its limit, and cutting it short leaves no fence open and no half of a character", () => {
  const property = fc.property(texts(...CONTROLS), fc.integer({ min: 40, max: 90 }), (text, limit) => {
    const safe = prose(text, limit);
    expect(safe.length).toBeLessThanOrEqual(limit);
    expect(safe).not.toMatch(/\p{Surrogate}/u);
    expect(parse(`${safe}\n\n## Proof`).at(-1)).toMatchObject({ type: "heading" });
  });
  fc.assert(property, SEEDED);
});
