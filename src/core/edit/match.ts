import { distance } from "fastest-levenshtein";
import { indentOf, reindent } from "./indentation.js";
import { hunksOf, type Match } from "./splice.js";

/** Enough to show a model that its search is ambiguous. */
export const MOST_MATCHES = 6;
const NEARBY_LINES = 20;
const LINES_PER_MISQUOTE = 10;
/** A slip is looked for at every start, so a very long quotation of a very long file must have none. */
const MOST_COMPARISONS = 50_000_000;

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
  const [firstText, lastText] = [
    replace.findIndex((line) => line.trim()),
    replace.findLastIndex((line) => line.trim()),
  ];
  const trimmed = replace.filter((_, index) =>
    index < first
      ? firstText >= 0 && index >= firstText
      : replace.length - index > search.length - end || index <= lastText,
  );
  return findMatches(lines, search.slice(first, end), trimmed);
}

function* startsOf(lines: string[], search: string[], key: (line: string) => string): Generator<number> {
  // Knuth, Morris and Pratt's search, since in a file of like lines every start nearly matches.
  const wanted = search.map(key);
  const fallbacks = [0];
  const advance = (matched: number, line: string | undefined): number => {
    while (matched > 0 && wanted[matched] !== line) matched = fallbacks[matched - 1] ?? 0;
    return wanted[matched] === line ? matched + 1 : 0;
  };
  for (let at = 1; at < wanted.length; at++) fallbacks.push(advance(fallbacks[at - 1] ?? 0, wanted[at]));
  for (let at = 0, matched = 0; at < lines.length; at++) {
    matched = advance(matched, key(lines[at] ?? ""));
    if (matched === wanted.length) yield at + 1 - matched;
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
  if (allowed === 0 || lines.length * search.length > MOST_COMPARISONS) return;
  const [texts, wanted] = [lines.map((line) => line.trimEnd()), search.map((line) => line.trimEnd())];
  for (let start = 0; start + search.length <= lines.length; start++) {
    const slips: number[] = [];
    const fits = wanted.every((line, index) => line === texts[start + index] || slips.push(start + index) <= allowed);
    if (fits && slips.every((at) => isClose(lines[at] ?? "", search[at - start] ?? ""))) yield { start, slips };
  }
}

function isClose(line: string, quoted: string): boolean {
  const [text, wanted] = [line.trim(), quoted.trim()];
  // The lengths alone rule out most lines, and edit distance takes their product.
  return Math.abs(text.length - wanted.length) * 4 <= text.length && distance(text, wanted) * 4 <= text.length;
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
