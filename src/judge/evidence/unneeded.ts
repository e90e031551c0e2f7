import type { EvidenceKind } from "./kind.js";
import { bytesOf, type PatchHunk } from "./sources.js";

/** Hunks that no test needs, found by reverting each one alone. */
export const unneeded: EvidenceKind = {
  name: "unneeded",
  appliesTo: ({ sources }) => sources.length > 0,
  async gather({ testbed, sources, variants }, found) {
    const { syntax } = testbed;
    for (const { path, isNew, lines, hunks } of sources) {
      const patched = bytesOf(lines);
      for (const hunk of hunks) {
        testbed.signal.throwIfAborted();
        const reverted = bytesOf(lines.toSpliced(hunk.line - 1, hunk.added.length, ...hunk.removed));
        // Comments and layout need no test, and half of a statement cannot be taken back.
        const meansTheSame = (await syntax.normalise(path, reverted)) === (await syntax.normalise(path, patched));
        if (meansTheSame || isBlank(hunk) || (await syntax.newFault(path, patched, reverted))) continue;
        if (await variants.goesUnnoticed(testbed, path, isNew ? null : reverted))
          found.unneeded.push({ path, line: Math.max(1, Math.min(lines.length, firstLineOf(hunk))) });
      }
    }
    return null;
  },
};

function isBlank({ added, removed }: PatchHunk): boolean {
  return [...added, ...removed].every((line) => line.trim() === "");
}

function firstLineOf({ line, added }: PatchHunk): number {
  const blanks = added.findIndex((each) => each.trim() !== "");
  return line + Math.max(0, blanks);
}
