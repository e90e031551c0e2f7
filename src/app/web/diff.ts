import { count } from "../../core/text.js";

const MOST_LINES = 3000;
const OPEN_LINES = 40;
const LONGEST_LINE = 2000;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export interface DiffView {
  files: { name: string; open: boolean; added: number; removed: number; lines: { kind: string; text: string }[] }[];
  leftOut: string | null;
}

/** A git diff in base64, file by file. Binary content is left out. */
export function diffView(patch: string): DiffView {
  const sections = Buffer.from(patch, "base64")
    .toString()
    .split(/(?<=^|\n)diff --git /)
    .slice(1);
  let room = MOST_LINES;
  const files = sections.flatMap((section) => {
    const [names = "", ...rest] = section.replace(/\n$/, "").split("\n");
    const first = rest.findIndex((line) => line.startsWith("@@"));
    const body =
      first >= 0 ? rest.slice(first) : rest.filter((line) => /^(GIT binary|(old|new|deleted) .*mode )/.test(line));
    const lines = body.map((line) => ({
      kind: KINDS[line.charAt(0)] ?? "same",
      text: line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line,
    }));
    const shown = lines.slice(0, Math.max(0, room));
    room -= lines.length;
    if (shown.length === 0 && room < 0) return [];
    const counted = (wanted: string): number => lines.filter(({ kind }) => kind === wanted).length;
    // Diffs are made without renames, so the two names are the same.
    const name = names.slice(Math.ceil(names.length / 2)).replace("b/", "");
    return {
      name,
      open: lines.length <= OPEN_LINES,
      added: counted("added"),
      removed: counted("removed"),
      lines: shown,
    };
  });
  return { files, leftOut: room < 0 ? count(-room, "more line") : null };
}
