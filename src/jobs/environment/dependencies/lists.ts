import type { Declarations } from "./declarations.js";

const REQUIREMENT =
  /^([A-Za-z\d][\w.-]*) *(\[[\w, .-]*\])? *(\(? *[<>=!~][<>=!~\w.*+, -]*\)?)? *(;[\w <>=!~.,'"()-]+)?$/;
const GO_REQUIREMENT = /^require [a-z\d][\w.~/-]* v\d[\w.+-]*$/;

/** A Python requirement by name and version: no address, path, archive or option. */
export function isNamedRequirement(text: string): boolean {
  const name = REQUIREMENT.exec(text)?.[1];
  return name !== undefined && !/ -/.test(text) && !/\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)$/i.test(name);
}

export function requirementsTxt(base: string, candidate: string): Declarations {
  const lines = (text: string): string[] => statements(text.replace(/\\\r?\n/g, " "), /(^|\s)#.*/);
  return mergeLines(lines(base), lines(candidate), (line) =>
    isNamedRequirement(line.replace(/ --hash[= ]\w+:[\da-f]+/g, "")),
  );
}

export function goMod(base: string, candidate: string): Declarations {
  const isSetting = (line: string): boolean => !/^(require|replace) /.test(line);
  const [before, after] = [goDirectives(base), goDirectives(candidate)];
  return mergeLines(before, [...before.filter(isSetting), ...after.filter((line) => !isSetting(line))], (line) =>
    GO_REQUIREMENT.test(line),
  );
}

/** One directive a line, with blocks unfolded. */
function goDirectives(text: string): string[] {
  let block = "";
  return statements(text, /\/\/.*/).flatMap((line) => {
    if (!/^(\w+ ?\(|\))$/.test(line)) return [`${block} ${line}`.trim()];
    block = line.slice(0, -1).trim();
    return [];
  });
}

function statements(text: string, comment: RegExp): string[] {
  return text
    .split(/\r\n?|\n/)
    .map((line) => line.replace(comment, "").replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

/** Only lines that name a package may come or go. A base's other line, such as its index, stays. */
function mergeLines(before: string[], after: string[], isNamed: (line: string) => boolean): Declarations {
  const added = after.filter((line) => !before.includes(line));
  const refused = added.find((line) => !isNamed(line));
  if (refused !== undefined) return { kind: "refused", what: refused };
  const kept = before.filter((line) => after.includes(line) || !isNamed(line));
  if (added.length === 0 && kept.length === before.length) return { kind: "unchanged" };
  return { kind: "changed", text: `${[...kept, ...added].join("\n")}\n` };
}
