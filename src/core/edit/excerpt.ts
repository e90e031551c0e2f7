import { distance } from "fastest-levenshtein";

const CONTEXT_LINES = 2;
const MOST_LINES = 40;
const MOST_COLUMNS = 200;

/** `count` lines from the index `start`, and a little around them, numbered from 1. */
export function excerpt(lines: string[], start: number, count: number): string {
  const first = Math.max(0, start - CONTEXT_LINES);
  return lines
    .slice(first, start + Math.min(count, MOST_LINES) + CONTEXT_LINES)
    .map(
      (line, index) => `${first + index + 1}| ${line.slice(0, MOST_COLUMNS)}${line.length > MOST_COLUMNS ? "…" : ""}`,
    )
    .join("\n");
}

/** The index at which the file looks most like `search`. */
export function nearestStart(lines: string[], search: string[]): number {
  const clip = (line: string): string => line.trim().slice(0, MOST_COLUMNS);
  const [texts, wanted] = [lines.map(clip), search.slice(0, MOST_LINES).map(clip)];
  const longest = wanted.reduce((a, b) => (b.length > a.length ? b : a));
  const anchor = wanted.indexOf(longest);
  const scores = texts.map((_, start) => {
    // Edit distance is dear, so only the longest line earns credit for being close.
    const text = texts[start + anchor] ?? "";
    const close = text.includes(longest) ? longest.length : longest.length - distance(text, longest);
    return wanted.reduce((sum, line, index) => sum + (texts[start + index] === line ? line.length : 0), close);
  });
  return scores.indexOf(scores.reduce((a, b) => Math.max(a, b), -Infinity));
}
