import { createHash } from "node:crypto";
import { parsePatch, type StructuredPatch } from "diff";
import type { GatheredEvidence } from "../../core/evidence.js";
import { count } from "../../core/text.js";
import { stretchesOf } from "../../jobs/publish/evidence.js";

const MOST_LINES = 3000;
const OPEN_LINES = 40;
const LONGEST_LINE = 2000;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", " ": "same" };

/** What the evidence says of one line of the patched file. */
interface Mark {
  kind: "uncovered" | "unneeded" | "survivor";
  line: number;
  text: string;
}

interface Row {
  kind: string;
  text: string;
  /** In the patched file. */
  line?: number;
  isUncovered?: boolean;
  marks?: Mark[];
}

interface DiffFile {
  id: string;
  name: string;
  open: boolean;
  added: number;
  removed: number;
  marked: string | false;
  rows: Row[];
  /** Those whose lines the diff does not show. */
  otherMarks: Mark[];
}

export interface DiffView {
  files: DiffFile[];
  leftOut: string | null;
}

/** The same for a path in every patch, so that a live page knows a file again. */
export const fileId = (path: string): string => `file-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`;

/** A git diff in base64, file by file. Binary content is left out. */
export function diffView(patch: string, evidence?: GatheredEvidence): DiffView {
  const sections = Buffer.from(patch, "base64")
    .toString()
    .split(/(?<=\n)(?=diff --git )/);
  const files: DiffFile[] = [];
  let room = MOST_LINES;
  let unparsed = 0;
  for (const section of sections) {
    // A file at a time, so that what there is no room for is not parsed.
    const parsed = room > 0 ? parsedFile(section) : undefined;
    if (!parsed) {
      unparsed++;
      continue;
    }
    const file = fileView(parsed, room, evidence);
    // A file that becomes a link is in a diff twice.
    files.push(files.at(-1)?.id === file.id ? { ...file, id: `${file.id}-new` } : file);
    room -= file.length;
  }
  const leftOut = [room < 0 && count(-room, "more line"), unparsed > 0 && count(unparsed, "more file")];
  return { files, leftOut: leftOut.filter(Boolean).join(" and ") || null };
}

function parsedFile(section: string): StructuredPatch | undefined {
  try {
    return parsePatch(section)[0];
  } catch {
    // Hiding a secret that spans lines leaves a hunk shorter than its header says.
    return undefined;
  }
}

function fileView(file: StructuredPatch, room: number, evidence?: GatheredEvidence): DiffFile & { length: number } {
  const name = ((file.isDelete ? file.oldFileName : file.newFileName) ?? "").replace(/^[ab]\//, "");
  const ofFile = <Place extends { path: string }>(places?: Place[] | null): Place[] =>
    (places ?? []).filter(({ path }) => path === name);
  const uncovered = ofFile(evidence?.uncovered).flatMap(({ lines }) => lines);
  const marks: Mark[] = [
    ...stretchesOf(uncovered).map(([first, line]): Mark => {
      return {
        kind: "uncovered",
        line,
        text: `No test runs ${line > first ? `lines ${first} to ${line}` : `line ${line}`}.`,
      };
    }),
    ...ofFile(evidence?.unneeded).map(({ line }): Mark => {
      return { kind: "unneeded", line, text: `The tests pass without the change at line ${line}.` };
    }),
    ...ofFile(evidence?.survivors).map(({ line, change }): Mark => {
      return { kind: "survivor", line, text: `The tests still pass after changing ${change} on line ${line}.` };
    }),
  ];
  const all = rowsOf(file);
  const rows = all.slice(0, room).map((row) => ({
    ...row,
    isUncovered: row.line !== undefined && uncovered.includes(row.line),
    marks: marks.filter(({ line }) => line === row.line),
  }));
  const counted = (wanted: string): number => all.filter(({ kind }) => kind === wanted).length;
  return {
    id: fileId(name),
    name,
    open: all.length <= OPEN_LINES || marks.length > 0,
    added: counted("added"),
    removed: counted("removed"),
    marked: marks.length > 0 && `${count(marks.length, "place")} to check`,
    rows,
    otherMarks: marks.filter((mark) => !rows.some(({ line }) => line === mark.line)),
    length: all.length,
  };
}

function rowsOf({ hunks, oldMode, newMode, isCreate, isDelete }: StructuredPatch): Row[] {
  const rows: Row[] =
    oldMode && newMode ? [{ kind: "hunk", text: `The mode changes from ${oldMode} to ${newMode}.` }] : [];
  for (const { oldStart, oldLines, newStart, newLines, lines } of hunks) {
    if (!isCreate && !isDelete)
      rows.push({ kind: "hunk", text: `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@` });
    let next = newStart;
    for (const text of lines) {
      const kind = KINDS[text.charAt(0)] ?? "hunk";
      const line = kind === "added" || kind === "same" ? next++ : undefined;
      rows.push({
        kind,
        line,
        text: text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text.replace(/\r$/, ""),
      });
    }
  }
  return rows.length > 0 ? rows : [{ kind: "hunk", text: "This file is binary or empty." }];
}
