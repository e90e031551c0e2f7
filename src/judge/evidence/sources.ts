import { diffArrays } from "diff";
import { isRegularFile } from "../../core/ports/repository.js";
import type { Verdict } from "../../core/verdict.js";
import { evidenceRulesFor } from "../../ecosystems/ecosystems.js";
import { roleOf } from "../affected/file-roles.js";
import { carryInlineTests } from "../inline-tests/overlay.js";
import { isCode } from "../references.js";
import { testFilesAmong } from "../test-files.js";
import type { Testbed } from "../testbed.js";

/** Adjacent lines that a patch adds or replaces, or the place where it removes some. */
export interface PatchHunk {
  /** Counted from 1, in the patched file. */
  line: number;
  /** As the patched file has them, and as the base did, each with its line ending. */
  added: string[];
  removed: string[];
}

/** A file of the product's code that a patch changes. Its lines are in Latin-1, which keeps every byte. */
export interface ChangedSource {
  path: string;
  isNew: boolean;
  lines: string[];
  hunks: PatchHunk[];
}

/** Diffing takes the square of this, and a file that differs more has been rewritten. */
const MOST_EDITS = 2000;

export const bytesOf = (lines: string[]): Buffer => Buffer.from(lines.join(""), "latin1");

function linesOf(content: Uint8Array | null): string[] {
  const text = Buffer.from(content ?? []).toString("latin1");
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Tests, settings, declarations of types, data and prose are left out: nobody expects a test to run those. */
export async function changedSources(
  testbed: Testbed,
  { tree, changes, measurements }: Verdict,
): Promise<ChangedSource[]> {
  const { repository, base } = testbed;
  const code = changes.filter((change) => {
    const { path, status, lines } = change;
    const isSource = roleOf(path) !== "settings" && (isCode(path) || roleOf(path) === "foreign");
    if (evidenceRulesFor(path)?.declarations?.test(path)) return false;
    return isSource && status !== "deleted" && lines !== null && isRegularFile(change) && !path.includes("\n");
  });
  const paths = code.map(({ path }) => path);
  const tests = await testFilesAmong(testbed, tree, paths, measurements?.reproduction?.cases ?? []);
  const sources: ChangedSource[] = [];
  for (const { path, status } of code.filter(({ path }) => !tests.has(path))) {
    const [from, to] = await Promise.all([repository.readFile(base, path), repository.readFile(tree, path)]);
    // With the patch's tests on both sides, those inside the file make no hunk.
    const before = from && to ? await carryInlineTests(testbed.syntax, path, from, { from, to }) : from;
    const lines = linesOf(to);
    const hunks = hunksOf(linesOf(before), lines);
    if (hunks.length > 0) sources.push({ path, isNew: status === "added", lines, hunks });
  }
  return sources;
}

export function hunksOf(before: string[], after: string[]): PatchHunk[] {
  const parts = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (!parts) return [{ line: 1, added: after, removed: before }];
  const hunks: PatchHunk[] = [];
  let line = 1;
  for (const { added, removed, value } of parts) {
    if (added || removed) {
      const last = hunks.at(-1);
      const hunk = last && last.line + last.added.length === line ? last : { line, added: [], removed: [] };
      if (hunk !== last) hunks.push(hunk);
      hunk[added ? "added" : "removed"].push(...value);
    }
    if (!removed) line += value.length;
  }
  return hunks;
}

export function changedLines({ hunks }: Pick<ChangedSource, "hunks">): number[] {
  return hunks.flatMap(({ line, added }) => added.map((_, index) => line + index));
}
