import { distance } from "fastest-levenshtein";
import { indentOf, reindent } from "./indentation.js";
import { hunksOf, type Match } from "./splice.js";

/** Enough to show a model that its search is ambiguous. */
export const MOST_MATCHES = 6;
const NEARBY_LINES = 20;
const LINES_PER_MISQUOTE = 10;

/**
 * The places that fit best: lines as they were quoted; or else parts of lines, and lines at another indentation; or
 * else a long quotation with a slip in it.
 */
export function findMatches(lines: string[], search: string[], replace: string[]): Match[] {
  const quoted = take(startsOf(lines, search, (line) => line.trimEnd()));
  if (quoted.length > 0) return quoted.map((start) => ({ start, search, replace }));
  const parts = take(partMatches(lines, search, replace));
  const shifted = take(shiftedMatches(lines, search, replace));
  const isPlainPart = (match: Match): boolean =>
    parts.some(({ start }) => start === match.start) && continuesInPlace(replace, indentOf(lines[match.start] ?? ""));
  const whole = shifted.filter((match) => !isPlainPart(match));
  const matches = [...whole, ...parts.filter((part) => !whole.some(({ start }) => start === part.start))];
  if (matches.length > 0) return matches.sort((a, b) => a.start - b.start);
  const hasBlankEdge = !search[0]?.trim() || !search.at(-1)?.trim();
  return (hasBlankEdge ? withoutBlankEdges : misquotedMatches)(lines, search, replace);
}

function withoutBlankEdges(lines: string[], search: string[], replace: string[]): Match[] {
  const first = search.findIndex((line) => line.trim());
  const end = search.findLastIndex((line) => line.trim()) + 1;
  const trimmed = replace.filter((line, index) => {
    const edge = index < first ? replace.slice(0, index) : replace.slice(index);
    const atEdge = index < first || replace.length - index <= search.length - end;
    return !atEdge || line.trim() || edge.some((each) => each.trim());
  });
  return findMatches(lines, search.slice(first, end), trimmed);
}

function* startsOf(lines: string[], search: string[], key: (line: string) => string): Generator<number> {
  const [keys, wanted] = [lines.map(key), search.map(key)];
  for (let start = 0; start + wanted.length <= keys.length; start++) {
    if (wanted.every((line, index) => keys[start + index] === line)) yield start;
  }
}

function* shiftedMatches(lines: string[], search: string[], replace: string[]): Generator<Match> {
  for (const start of startsOf(lines, search, (line) => line.trim())) {
    const found = lines.slice(start, start + search.length);
    const nearby = lines.slice(Math.max(0, start - NEARBY_LINES), start + search.length + NEARBY_LINES);
    const moved = reindent(search, [...search, ...replace], found, nearby);
    if (moved) yield { start, search: moved.slice(0, search.length), replace: moved.slice(search.length) };
  }
}

function* partMatches(lines: string[], search: string[], replace: string[]): Generator<Match> {
  const [text, wanted] = [lines.join("\n"), search.join("\n")];
  // `x = 1` is not in `max = 10`.
  const splitsWord = (at: number): boolean => at > 0 && /^\w\w$/.test(text.slice(at - 1, at + 1));
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    if (splitsWord(at) || splitsWord(at + wanted.length)) continue;
    const before = text.slice(0, at).split("\n");
    const start = before.length - 1;
    const found = lines.slice(start, start + search.length);
    const head = before[start] ?? "";
    const tail = found.join("\n").slice(head.length + wanted.length);
    yield { start, search: found, replace: (head + replace.join("\n") + tail).split("\n") };
  }
}

/** As in a three-way merge, a line that the search got wrong is never overwritten: the file's version of it stays. */
function misquotedMatches(lines: string[], search: string[], replace: string[]): Match[] {
  const places = take(nearPlaces(lines, search));
  const matches = places.map(({ start }) => ({ start, search, replace }));
  const [match, slips = []] = [matches[0], places[0]?.slips];
  if (!match || matches.length > 1) return matches;
  const overwrites = hunksOf(match).some(({ start, removed, added }) =>
    slips.some((at) => at >= start && at < start + removed.length && !added.includes(lines[at] ?? "")),
  );
  return overwrites ? [] : matches;
}

/** Places where nine lines in ten are as quoted, and the rest, the slips, nearly so. */
function* nearPlaces(lines: string[], search: string[]): Generator<{ start: number; slips: number[] }> {
  const allowed = Math.floor(search.filter((line) => line.trim()).length / LINES_PER_MISQUOTE);
  for (let start = 0; allowed > 0 && start + search.length <= lines.length; start++) {
    const slips: number[] = [];
    const fits = search.every(
      (line, index) => line.trimEnd() === lines[start + index]?.trimEnd() || slips.push(start + index) <= allowed,
    );
    if (fits && slips.every((at) => isClose(lines[at] ?? "", search[at - start] ?? ""))) yield { start, slips };
  }
}

function isClose(line: string, quoted: string): boolean {
  return distance(line.trim(), quoted.trim()) * 4 <= line.trim().length;
}

/**
 * A search that leaves out its line's indentation may be part of that line, or all of it shifted left.
 * The replacement's later lines tell which: in the first case they already stand where the file needs them.
 */
function continuesInPlace(replace: string[], indent: string): boolean {
  const [first, ...later] = replace.filter((line) => line.trim());
  if (!first || !later.every((line) => line.startsWith(indent))) return false;
  return !/[:{([]\s*$/.test(first) || indentOf(later[0] ?? "").length > indent.length;
}

function take<T>(items: Iterable<T>): T[] {
  const taken: T[] = [];
  for (const item of items) if (taken.push(item) === MOST_MATCHES) break;
  return taken;
}
