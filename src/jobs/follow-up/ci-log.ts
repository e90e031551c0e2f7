import { stripVTControlCharacters } from "node:util";
import { clip } from "../../core/text.js";

const LONGEST_LINE = 1000;
/** How runners, compilers and linters begin to say that something is wrong. A file named `errors.py` says nothing. */
const TELLS_OF_FAULT =
  /##\[error\]|\b(FAIL(ED|URES?)?|ERRORS?|Traceback|panicked)\b|\w(Error|Exception):|(?<![\w/.-])(error|fatal|panic)[:[ ]|^\s*(E {3}|not ok |[●✕✗✖×] )|\b[1-9]\d* fail(ed|ing)\b/;
/** Beyond this many lines from a fault, a line is not worth paying for. */
const REACH = 40;
const GAP = "[…]";

/** The lines of a log that lie nearest to its errors and to its end, in their order, in about `room` characters. */
export function aroundErrors(log: string, room: number): string {
  const lines = fromFailingStep(stripVTControlCharacters(log).trimEnd().split(/\r?\n/)).map((line) =>
    clip(line, LONGEST_LINE),
  );
  if (lines.join("\n").length <= room) return lines.join("\n");

  const distances = lines.map((line, index) =>
    TELLS_OF_FAULT.test(line) || index === lines.length - 1 ? 0 : Infinity,
  );
  const distanceAt = (index: number): number => distances[index] ?? Infinity;
  for (let index = 1; index < lines.length; index++)
    distances[index] = Math.min(distanceAt(index), distanceAt(index - 1) + 1);
  for (let index = lines.length - 2; index >= 0; index--)
    distances[index] = Math.min(distanceAt(index), distanceAt(index + 1) + 1);

  // Of equals, the first error is often the cause and the last ones sum up.
  const fromEdge = (index: number): number => Math.min(index, lines.length - 1 - index);
  const nearestFirst = [...lines.keys()]
    .filter((index) => distanceAt(index) <= REACH)
    .sort((a, b) => distanceAt(a) - distanceAt(b) || fromEdge(a) - fromEdge(b));
  const kept = new Set<number>();
  let left = room;
  for (const index of nearestFirst) {
    left -= (lines[index]?.length ?? 0) + 1 + (distanceAt(index) === 0 ? GAP.length + 1 : 0);
    if (left < 0) break;
    kept.add(index);
  }
  return lines.flatMap((line, index) => (kept.has(index) ? line : kept.has(index + 1) ? GAP : [])).join("\n");
}

/** Actions heads each step with its command. The steps before the first error passed. */
function fromFailingStep(lines: string[]): string[] {
  const error = lines.findIndex((line) => line.includes("##[error]"));
  return lines.slice(
    Math.max(
      0,
      lines.findLastIndex((line, index) => index < error && line.startsWith("##[group]Run ")),
    ),
  );
}
