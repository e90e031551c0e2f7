import type { TestCase } from "../../core/test-run.js";

export interface TestLists {
  failToPass: string[];
  passToPass: string[];
}

export interface Shortfall {
  failed: string[];
  /** No case of that name reported. */
  missing: string[];
}

/**
 * The listed tests that a run does not satisfy. A name that fits several cases fails if any of them does. As in
 * SWE-bench's harness, a skip counts against the fail-to-pass list alone.
 */
export function shortfall({ failToPass, passToPass }: TestLists, cases: TestCase[]): Shortfall {
  const statuses = new Map<string, Set<TestCase["status"]>>();
  for (const { id, status } of cases) {
    for (const name of spellings(id).map(tidy)) statuses.set(name, (statuses.get(name) ?? new Set()).add(status));
  }
  const of = (name: string): Set<string> | undefined => statuses.get(tidy(name));
  const listed = [...new Set([...failToPass, ...passToPass])];
  const mustPass = new Set(failToPass);
  return {
    failed: listed.filter(
      (name) => of(name)?.has("failed") || (mustPass.has(name) && of(name)?.has("passed") === false),
    ),
    missing: listed.filter((name) => !of(name)),
  };
}

/** Old versions of pytest put `::()` after a class. */
function tidy(name: string): string {
  return name.replaceAll("::()::", "::").replace(/\s+/g, " ").trim();
}

/** SWE-bench took its names from each runner's log, so one case may be listed as any of these. */
function spellings(id: string): string[] {
  const [unit = "", ...rest] = id.split("::");
  if (unit.endsWith(".py")) {
    // Its parser cut pytest's ids at their first space, and sympy's runner prints bare function names.
    return [id, id.replace(/\s.*/s, ""), rest.join("::"), ...unittestSpellings(unit, rest)];
  }
  const name = rest.length > 0 ? rest.join("::") : id;
  const titles = name.replace(/ #\d+$/, "").split(" > ");
  // Go's and Cargo's, then Karma's, Mocha's and Jest's.
  return [id, name, titles.join(" > "), titles.join(" "), titles.at(-1) ?? ""];
}

/** `test (module.Class)`, or since Python 3.11 `test (module.Class.test)`, from whichever folder the runner imports. */
function unittestSpellings(file: string, [owner, test]: string[]): string[] {
  if (test === undefined) return [];
  const parts = file.replace(/(\/__init__)?\.py$/, "").split("/");
  return parts.flatMap((_, from) => {
    const dotted = [...parts.slice(from), owner].join(".");
    return [`${test} (${dotted})`, `${test} (${dotted}.${test})`];
  });
}
