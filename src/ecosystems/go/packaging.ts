import { type Declarations, statements } from "../dependency-tables.js";
import type { Packaging } from "../knowledge.js";

export const packaging: Packaging = {
  // Go's proxy sends large modules on to Google's storage.
  registries: ["proxy.golang.org", "sum.golang.org", "storage.googleapis.com"],
  mirrorVariables: /^GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE)$/i,
  installs: /^go mod download$/,
  installsFrom: ["go.mod", "go.sum"],
  formats: [[/^go\.mod$/, goMod]],
};

const GO_REQUIREMENT = /^require [a-z\d][\w.~/-]* v\d[\w.+-]*$/;

/** Go rewrites go.mod, which then joins the patch. So the candidate's is taken whole, if only its requirements differ. */
function goMod(base: string, candidate: string): Declarations {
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
