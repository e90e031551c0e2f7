import { diffArrays } from "diff";
import type { Line } from "./text-file.js";

/** Whole lines, even when the search was part of one. */
export interface Match {
  /** Index of the first line. */
  start: number;
  /** The lines before and after, both in the file's indentation. A line that is in both stays as the file has it. */
  search: string[];
  replace: string[];
}

/** A run of lines that an edit really changes, without the context that it only quotes. */
export interface Hunk {
  /** Index in the file of the first line removed, or of the line that the added ones go before. */
  start: number;
  removed: string[];
  added: string[];
}

/** Past this many differing lines the diff gets slow, and the match counts as rewritten whole. */
const MOST_DIFFERENCES = 2000;

export function hunksOf({ start, search, replace }: Match): Hunk[] {
  const changes = diffArrays(search, replace, { maxEditLength: MOST_DIFFERENCES });
  if (!changes) return [{ start, removed: search, added: replace }];
  const hunks: Hunk[] = [];
  let open: Hunk | null = null;
  let at = start;
  for (const { added, removed, value } of changes) {
    if (added || removed) {
      if (!open) {
        open = { start: at, removed: [], added: [] };
        hunks.push(open);
      }
      open[added ? "added" : "removed"] = value;
    } else open = null;
    if (!added) at += value.length;
  }
  return hunks;
}

export function splice(lines: Line[], hunks: Hunk[]): Line[] {
  const endingNear = (index: number): string => lines[index]?.ending || lines[index - 1]?.ending || "\n";
  const last = lines.length - 1;
  // The last line is lent an ending, as lines may come after it; the lack passes to whichever line ends up last.
  const ended = lines.map((line, index) => (line.ending ? line : { ...line, ending: endingNear(index) }));
  const pieces: Line[][] = [];
  let kept = 0;
  for (const { start, removed, added } of hunks) {
    const newLines = added.map((text, index) => ({
      text,
      ending: endingNear(Math.max(0, start + Math.min(index, removed.length - 1))),
    }));
    pieces.push(ended.slice(kept, start), newLines);
    kept = start + removed.length;
  }
  const result = [...pieces, ended.slice(kept)].flat();
  const end = result.at(-1);
  return end && !lines[last]?.ending ? result.with(-1, { ...end, ending: "" }) : result;
}
