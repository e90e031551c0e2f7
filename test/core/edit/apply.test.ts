import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { applyEdit } from "../../../src/core/edit/apply.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const syntax = treeSitterSyntax(GRAMMARS);

/** The file after the edit, or the refusal. */
async function edited(content: string | null, search: string, replace: string, path = "notes.txt") {
  const result = await applyEdit({ path, search, replace }, content === null ? null : Buffer.from(content), syntax);
  return result.kind === "applied" ? Buffer.from(result.content).toString() : `refused: ${result.reason}`;
}

const numbered = (count: number) => Array.from({ length: count }, (_, n) => `value_${n} = compute(${n})\n`).join("");

describe("an edit lands", () => {
  test.each([
    ["a.py", "a = 1\n  b = 3\n", /may have a syntax error \(line 2: unexpected indent[\s\S]*2\| {3}b/],
    ["a.ts", 'export type * from "./x";\n', /the compiler and the tests decide/],
    ["a.json", '{\n"a": 1\n"b": 2}', /cannot be read as JSON \(line 3: comma expected/],
  ])("with a warning when the syntax of %s is in doubt", async (path, replace, warning) => {
    expect(await applyEdit({ path, search: "", replace }, null, syntax)).toMatchObject({
      content: Buffer.from(replace),
      warning: expect.stringMatching(warning),
    });
  });

  test.each([
    ["on part of a line", "total = a + b\n", "a + b", "a - b", "total = a - b\n"],
    ["on part of a line quoted as a block", "total = a + b;\n", "a + b\n", "a - b\n", "total = a - b;\n"],
    ["across parts of two lines", "f(a,\r\n  b)\r\n", "a,\n  b", "a,\n  c", "f(a,\r\n  c)\r\n"],
    ["with dollar signs left as text", "a\n", "a", "$& $1 $$", "$& $1 $$\n"],
    ["in mixed line endings", "a\r\nb\nc\r\n", "a\nb\nc\n", "a\nb\nx\ny\n", "a\r\nb\nx\r\ny\r\n"],
    ["when quoted with CRLF", "a\nb\n", "a\r\nb\r\n", "a\r\nc\r\n", "a\nc\n"],
    ["after a byte order mark", "\uFEFFa\nb\n", "a\n", "c\n", "\uFEFFc\nb\n"],
    ["at an end without a newline", "a\r\nb", "b\n", "b\nc\n", "a\r\nb\r\nc"],
    ["when it adds the last newline", "a\nb", "b", "b\n", "a\nb\n"],
    ["keeping trailing space that it did not see", "a  \nb\n", "a\nb\n", "a\nc\n", "a  \nc\n"],
    ["when it deletes a line", "a\n  b\nc\n", "b", "", "a\nc\n"],
    ["when quoted flush left", "  if a:\n    b\n", "if a:\n  b\n", "if a:\n  b\n\n  c\n", "  if a:\n    b\n\n    c\n"],
    ["when quoted too deep", "a\n", "    a\n", "    a\n    b\n", "a\nb\n"],
    ["with spaces for tabs", "\tf()\n", "    f()\n", "    if a {\n        f()\n    }\n", "\tif a {\n\t\tf()\n\t}\n"],
    [
      "with two spaces for four",
      "if a:\n    b\n",
      "if a:\n  b\n",
      "if a:\n  if c:\n    b\n",
      "if a:\n    if c:\n        b\n",
    ],
    ["wrapping a line quoted bare", "    go()\n", "go()", "if a:\n    go()", "    if a:\n        go()\n"],
    ["continuing a line quoted bare", "    go()\n", "go()", "go()\n    stop()", "    go()\n    stop()\n"],
    ["despite blank lines around the quotation", "a\nb\nc\n", "\nb\n\n", "\nx\n\n", "a\nx\nc\n"],
    ["on the one line quoted exactly", "a\n  a\n", "  a\n", "  b\n", "a\n  b\n"],
    ["in a new file", null, "", "é\n", "é\n"],
    ["in an empty file", "", "", "a\n", "a\n"],
  ])("%s", async (_, content, search, replace, expected) => {
    expect(await edited(content, search, replace)).toBe(expected);
  });

  test("in a Latin-1 file, whose other bytes stay", async () => {
    const content = Buffer.from("# café\nname = 'é' + old\n", "latin1");
    expect(await applyEdit({ path: "a.py", search: "old", replace: "'ü'" }, content, syntax)).toEqual({
      kind: "applied",
      content: Buffer.from("# café\nname = 'é' + 'ü'\n", "latin1"),
      line: 2,
    });
    expect(await applyEdit({ path: "a.py", search: "old", replace: "'数'" }, content, syntax)).toMatchObject({
      reason: expect.stringContaining("not UTF-8"),
    });
  });

  test("despite a slip in a long quotation, unless it would overwrite the misquoted line", async () => {
    const [file, slip] = [numbered(12), numbered(12).replace("compute(3)", "compute(33)")];
    expect(await edited(file, slip, slip.replace("(9)", "(0)"))).toBe(file.replace("(9)", "(0)"));
    expect(await edited(file, slip, slip.replace("(33)", "(0)"))).toContain("is not in");
    expect(await edited(file + file, slip, slip.replace("(9)", "(0)"))).toContain("matches 2 places");
  });

  test("in a file of 50,000 lines, where a miss still finds the nearest", async () => {
    const file = numbered(50_000);
    const result = await edited(file, "compute(49990)", "0", "big.py");
    expect(result === file.replace("compute(49990)", "0")).toBe(true);
    expect(await edited(file, "value_41234 = compote(41234)", "0")).toContain("41235| value_41234 = compute(41234)");
  });
});

describe("a model is told why an edit is refused", () => {
  test.each([
    ["two lines match", "a\nx\nb\nx\n", "x", "y", /2 places[\s\S]*2\| x[\s\S]*4\| x/],
    ["a line matches twice", "f(x, x)\n", "x", "y", /2 places/],
    ["two indentations match", "  x\n    x\n", "x\n", "y\n", /2 places/],
    ["a line and part of another match", "  go()\ny = go()\n", "go()", "stop()", /2 places/],
    ["the matches overlap", "a\na\na\n", "a\na\n", "b\n", /2 places/],
    ["only part of a word matches", "max = 10\n", "x = 1", "x = 2", /is not in/],
    ["the nesting differs", "if a:\n  b\nc\n", "if a:\n  b\n  c\n", "d\n", /is not in[\s\S]*3\| c/],
    ["nothing changes", "a\n", "a", "a", /changes nothing/],
    ["the file is missing", null, "a", "b", /does not exist/],
    ["the file exists", "a\n", "", "b", /already exists/],
  ])("%s", async (_, content, search, replace, reason) => {
    expect(await edited(content, search, replace)).toMatch(reason);
  });

  test.each([
    "... rest unchanged",
    "// ... existing code ...",
    "# ...",
    "...",
    "# rest of the function remains the same",
    "# The rest is unchanged.",
    "/* other methods unchanged */",
    "{/* ... */}",
    "# ... (rest of the method)",
  ])("%s takes the place of code", async (placeholder) => {
    expect(await edited("a\nb\nc\n", "a\nb\nc\n", `a\n${placeholder}\n`)).toContain("take the place of real code");
  });

  test.each([
    "# the rest of the file is binary",
    "...rest,",
    "...rest",
    "# leave the input unchanged",
    "... print(x)",
    "// 1, 2, ...",
  ])("but %s is no placeholder", async (line) => {
    expect(await edited("a\nb\nc\n", "b\nc\n", `${line}\n`)).toBe(`a\n${line}\n`);
  });
});

describe("for any file", () => {
  const settings = { seed: 3, numRuns: 200 };
  const filler = fc.string({ unit: fc.constantFrom("a", " ", "\t", "\xe9", "\xff", "$", "\xc3\xa9", "\r.") });
  const ending = fc.constantFrom("\n", "\r\n");
  const lines = fc
    .array(
      fc.tuple(filler, ending).map((parts) => parts.join("")),
      { maxLength: 6 },
    )
    .map((all) => all.join(""));

  test("every byte outside the edit comes through, and new lines end like the old", () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom("", "\xef\xbb\xbf"),
        lines,
        ending,
        lines,
        filler,
        async (bom, head, end, tail, last) => {
          const file = (middle: string) => Buffer.from(bom + head + middle + tail + last, "latin1");
          const result = await applyEdit({ path: "f", search: "OLD\n", replace: "X\nY\n" }, file(`OLD${end}`), syntax);
          expect(result).toMatchObject({ content: file(`X${end}Y${end}`), line: head.split("\n").length });
        },
      ),
      settings,
    ));

  test("a search that occurs twice is refused, however it is indented", () =>
    fc.assert(
      fc.asyncProperty(lines, lines, fc.nat(8), fc.nat(8), async (head, middle, inFile, quoted) => {
        const line = `${" ".repeat(inFile)}OLD\n`;
        expect(await edited(head + line + middle + line, `${" ".repeat(quoted)}OLD\n`, "X\n")).toContain("2 places");
      }),
      settings,
    ));

  test("the depth and unit of a quotation do not change the result", () => {
    const layout = fc.tuple(fc.constantFrom("  ", "    ", "\t"), fc.nat(3));
    const print = ([unit, base]: [string, number], depths: number[]) =>
      depths.map((depth, n) => `${unit.repeat(base + depth)}line${n}\n`).join("");
    return fc.assert(
      fc.asyncProperty(layout, layout, fc.array(fc.nat(3), { minLength: 1 }), async (file, quoted, more) => {
        const [before, after] = [
          [0, 1],
          [0, 1, ...more],
        ];
        expect(await edited(print(file, before), print(quoted, before), print(quoted, after))).toBe(print(file, after));
      }),
      settings,
    );
  });
});
