type Reindent = (line: string) => string;

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/**
 * `replace`, moved as `search` must be moved to lie on `found`; null when no one shift or change of unit does that.
 * `nearby` are the file's lines around the match, which show its unit.
 */
export function reindent(search: string[], replace: string[], found: string[], nearby: string[]): string[] | null {
  const [from, to] = [unitOf([...search, ...replace]), unitOf(nearby)];
  const keep: Reindent = (line) => line;
  const convert: Reindent = (line) => indentOf(line).replaceAll(from, to) + line.slice(indentOf(line).length);
  const tabsDiffer = (from === "\t") !== (to === "\t");
  const first = search.findIndex((line) => line.trim());
  for (const inUnits of tabsDiffer ? [convert, keep] : [keep, convert]) {
    const shift = shifter(indentOf(inUnits(search[first] ?? "")), indentOf(found[first] ?? ""));
    const move = (line: string): string | null => (line.trim() ? shift(inUnits(line)) : "");
    const fits = search.every((line, index) => move(line)?.trimEnd() === found[index]?.trimEnd());
    if (fits) return replace.map((line) => move(line) ?? line.trimStart());
  }
  return null;
}

/** The shift gives null for a line that has too little indentation to lose. */
function shifter(from: string, to: string): (line: string) => string | null {
  let shared = 0;
  while (shared < from.length && from.at(-1 - shared) === to.at(-1 - shared)) shared++;
  const [lost, gained] = [from.slice(0, from.length - shared), to.slice(0, to.length - shared)];
  return (line) => (line.startsWith(lost) ? gained + line.slice(lost.length) : null);
}

/** A tab, or the smallest step of two spaces or more: steps of one only line up comments. */
function unitOf(lines: string[]): string {
  const indents = lines.filter((line) => line.trim()).map(indentOf);
  if (indents.some((indent) => indent.startsWith("\t"))) return "\t";
  const widths = [...new Set([0, ...indents.map((indent) => indent.length)])].sort((a, b) => a - b);
  const steps = widths.map((width, index) => width - (widths[index - 1] ?? 0)).filter((step) => step > 1);
  return " ".repeat(Math.min(4, ...steps));
}
