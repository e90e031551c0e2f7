import fc from "fast-check";
import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { applyEdit } from "../../../src/core/edit/apply.js";
import { applyEdits } from "../../../src/core/edit/apply-all.js";
import { parseBlocks } from "../../../src/core/edit/blocks.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const SEEDED = { seed: 11, numRuns: 300 };
const syntax = treeSitterSyntax(GRAMMARS);
const words = fc.string({ unit: fc.constantFrom("a", "b", " ", "\t", "é", "$&", "\\", "(", "*", "😀"), maxLength: 6 });
/** No line is part of another, so any run of them has one place. */
const linesNamed = (name: string, minLength: number) =>
  fc
    .array(fc.tuple(fc.constantFrom("", "  ", "\t"), words), { minLength, maxLength: 8 })
    .map((lines) => lines.map(([indent, text], at) => `${indent}${name}${at}:${text};\n`));

test("an exact quotation of any run of lines is replaced, and the opposite edit brings the file back", () =>
  fc.assert(
    fc.asyncProperty(
      linesNamed("old", 1),
      linesNamed("new", 1),
      fc.nat(),
      fc.nat(),
      fc.constantFrom("\n", "\r\n"),
      async (lines, added, at, length, ending) => {
        const bytes = (all: string[]) => Buffer.from(all.join("").replaceAll("\n", ending));
        const from = at % lines.length;
        const removed = lines.slice(from, from + 1 + (length % 4));
        const [search, replace] = [removed.join(""), added.join("")];
        const after = bytes(lines.toSpliced(from, removed.length, ...added));
        expect(await applyEdit({ path: "f", search, replace }, bytes(lines), syntax)).toMatchObject({ content: after });
        const undone = await applyEdit({ path: "f", search: replace, replace: search }, after, syntax);
        expect(undone).toMatchObject({ content: bytes(lines) });
      },
    ),
    SEEDED,
  ));

test("any edit of any bytes is either a change or a refusal with a reason, and leaves its input alone", () => {
  const scraps = fc.string({
    unit: fc.constantFrom("a", "b", " ", "\t", "\n", "\r\n", "\r", "...", "\0", "\xff", "1: "),
  });
  return fc.assert(
    fc.asyncProperty(scraps, scraps, scraps, scraps, fc.boolean(), async (head, search, tail, replace, isThere) => {
      const text = head + (isThere ? search : "") + tail;
      const content = Buffer.from(text, "latin1");
      const result = await applyEdit({ path: "f.txt", search, replace }, content, syntax);
      expect(content.toString("latin1")).toBe(text);
      if (result.kind === "refused") expect(result.reason).toContain("f.txt");
      else expect(content.equals(result.content)).toBe(false);
    }),
    SEEDED,
  );
});

test("blocks are read as they were written, and one that misses refuses them all, wherever it stands", () =>
  fc.assert(
    fc.asyncProperty(linesNamed("old", 1), fc.nat(), async (lines, at) => {
      const edits = lines.map((search) => ({ path: "src/f.txt", search, replace: search.replace("old", "new") }));
      const reply = edits.map(
        ({ path, search, replace }) => `${path}\n<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n`,
      );
      expect(parseBlocks(reply.join("\n"))).toEqual({ kind: "parsed", edits });

      const read = async () => Buffer.from(lines.join(""));
      const files = new Map([["src/f.txt", Buffer.from(lines.join("").replaceAll("old", "new"))]]);
      expect(await applyEdits(edits, read, syntax)).toEqual({ kind: "applied", files, warnings: [] });
      const miss = { path: "src/f.txt", search: "nowhere\n", replace: "x\n" };
      const withMiss = edits.toSpliced(at % (edits.length + 1), 0, miss);
      expect(await applyEdits(withMiss, read, syntax)).toMatchObject({ kind: "refused" });
    }),
    SEEDED,
  ));
