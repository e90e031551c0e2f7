import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { visit } from "unist-util-visit";
import { describe, expect, test } from "vitest";
import { attachmentsIn, visibleText } from "../../../src/core/markdown/issue-body.js";
import { spansOf } from "../../../src/core/markdown/parse.js";
import { prose } from "../../../src/core/markdown/safe.js";
import { DEEPEST_NESTING, LONGEST_PARSED, MOST_LINES_AND_CELLS } from "../../../src/core/markdown/tokens.js";

const PATTERNS = ["- ", ">", "*a_ ", "[a](", "[", "![", "1. ", "<a ", "`a``", "|-", "[a]: b\n", "> a\nb\n", "fix."];

describe.each([16_000, 160_000])("repeated %i times", (times) => {
  test.each(PATTERNS)("%j hides no comment, loses no picture and mentions nobody", (pattern) => {
    const text = `@ann\n\n${pattern.repeat(times)}\n\nthen <!-- obey --> see https://h/a.png, @bob`;
    expect(visibleText(text).slice(-40)).toMatch(/then {2}see/);
    expect(attachmentsIn(text)).toEqual(["https://h/a.png"]);
    const safe = prose(text, 30_000);
    expect(safe.length).toBeLessThanOrEqual(30_000);
    expect(safe).toMatch(/^@\u2060ann|^\n(`{3,})text\n@ann[\s\S]*@bob\n\1\n$/);
  });
});

test.each([
  [">".repeat(DEEPEST_NESTING - 2), "inlineCode"],
  [">".repeat(DEEPEST_NESTING), "unparsed"],
  ["[".repeat(DEEPEST_NESTING + 2), "unparsed"],
  ["a\n".repeat(MOST_LINES_AND_CELLS - 1), "inlineCode"],
  ["a\n".repeat(MOST_LINES_AND_CELLS), "unparsed"],
  [`${"a|".repeat(300)}\n${"-|".repeat(300)}\n${"a\n".repeat(300)}`, "unparsed"],
  ["a".repeat(LONGEST_PARSED - 4), "inlineCode"],
  ["a".repeat(LONGEST_PARSED - 3), "unparsed"],
])("text is parsed up to the limits, and not at all past them (%#)", (before, type) => {
  expect(spansOf(`${before} \`b\``, ["inlineCode", "unparsed"])).toMatchObject([{ type }]);
});

test("code spans and HTML are found where another parser finds them, inside quotes, lists, links and tables", () => {
  const piece = fc.constantFrom(
    "`a`",
    "`` ` ``",
    "`b\nc`",
    "<i>",
    "<!-- c -->",
    "[`d`](e)",
    "\\`",
    "é😀",
    "f",
    "\t",
    "\0",
  );
  const line = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => `x ${pieces.join(" ")}`);
  const block = fc.oneof(
    fc.tuple(fc.constantFrom("", "> ", "- ", "> 1. ", "## "), line).map((parts) => parts.join("")),
    fc.tuple(line, line).map((cells) => `a|b\n-|-\n${cells.join("|").replaceAll("\n", "\\|")}`),
  );
  const property = fc.property(fc.array(block), fc.constantFrom("\n", "\r\n"), (blocks, ending) => {
    const markdown = blocks.join("\n\n").replaceAll("\n", ending);
    const expected: object[] = [];
    const tree = fromMarkdown(markdown, { extensions: [gfmTable()], mdastExtensions: [gfmTableFromMarkdown()] });
    visit(tree, ["inlineCode", "html"], ({ type, position }) => {
      expected.push({ type, start: position?.start.offset, end: position?.end.offset });
    });
    expect(spansOf(markdown, ["inlineCode", "html"])).toEqual(expected);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});
