import type { Declarations } from "./declarations.js";

const REQUIREMENT =
  /^([A-Za-z\d][\w.-]*) *(?:(\[[\w, .-]*\]) *)?(?:((?:\( *)?[<>=!~][<>=!~\w.*+, -]*)(?:\) *)?)?(;[\w <>=!~.,'"()-]+)?$/;
const GO_REQUIREMENT = /^require [a-z\d][\w.~/-]* v\d[\w.+-]*$/;

/** A Python requirement by name and version: no address, path, archive or option. */
export function isNamedRequirement(text: string): boolean {
  const name = REQUIREMENT.exec(text)?.[1];
  return name !== undefined && !/ -/.test(text) && !/\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)$/i.test(name);
}

/** Only lines that name a package may come or go. Any other line of the base's, such as its index, stays. */
export function requirementsTxt(base: string, candidate: string): Declarations {
  const lines = (text: string): string[] => statements(text.replace(/\\\r?\n/g, " "), /(^|\s)#.*/);
  const isNamed = (line: string): boolean => isNamedRequirement(line.replace(/ --hash[= ]\w+:[\da-f]+/g, ""));
  const [before, after] = [lines(base), lines(candidate)];
  const added = after.filter((line) => !before.includes(line));
  const refused = added.find((line) => !isNamed(line));
  if (refused !== undefined) return { kind: "refused", what: refused };
  const kept = before.filter((line) => after.includes(line) || !isNamed(line));
  if (added.length === 0 && kept.length === before.length) return { kind: "unchanged" };
  return { kind: "changed", text: `${[...kept, ...added].join("\n")}\n` };
}

/** Go rewrites go.mod, which then joins the patch. So the candidate's is taken whole, if only its requirements differ. */
export function goMod(base: string, candidate: string): Declarations {
  const [before, after] = [goDirectives(base), goDirectives(candidate)];
  const differing = [
    ...after.filter((line) => !before.includes(line)),
    ...before.filter((line) => !after.includes(line)),
  ];
  if (!differing.some((line) => /^(require|replace) /.test(line))) return { kind: "unchanged" };
  const refused = differing.find((line) => !GO_REQUIREMENT.test(line));
  return refused === undefined ? { kind: "changed", text: candidate } : { kind: "refused", what: refused };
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
