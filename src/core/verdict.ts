import type { FailedStep } from "./environment.js";
import { code, codeList } from "./markdown/safe.js";
import type { FileChange } from "./ports/repository.js";
import type { Patch } from "./report.js";
import { clip, count, some } from "./text.js";

export interface CaseResult {
  id: string;
  before: "failed" | "passed" | "could not run";
  after: "passed" | "failed" | "skipped" | "did not run";
  message?: string;
}

export interface NamedSuiteResult {
  kind: "named";
  command: string;
  /** On the base. */
  counts: { passed: number; failed: number; unloadableFiles: number };
  /** When the suite was too slow to run whole: how many of its files ran. */
  scope: { ran: number; total: number } | null;
  /** Tests that passed before and do not now, and new ones that fail. */
  regressions: CaseResult[];
  flaky: string[];
  /** Tests that the patch removes or skips, though their old versions pass with it. */
  retired: string[];
  /** The output of a suite that exited cleanly on the base, and now does not though no test is to blame. */
  badExit: string | null;
}

export type SuiteResult =
  | NamedSuiteResult
  | { kind: "exit-status"; command: string; before: boolean; after: boolean; output: string }
  | { kind: "missing"; reason: string; output: string };

export interface CheckResult {
  command: string;
  /** Null when it is too slow for the budget. */
  before: boolean | null;
  /** Null when it fails on the base, and so says nothing of the patch. */
  after: boolean | null;
  output: string;
  /** It objects to the frozen test, which the fixer could not change. */
  blamesReproduction: boolean;
}

export interface TestChange extends FileChange {
  by: "reporter" | "fixer";
}

/** All of it was measured by the app. */
export interface Evidence {
  reproduction: { command: string; byName: boolean; cases: CaseResult[] } | null;
  suite: SuiteResult;
  checks: CheckResult[];
  /** Changes to existing tests, snapshots and runner settings. */
  testChanges: TestChange[];
  /** Tests that pass only in their changed versions, or with the changed settings. */
  needChangedTests: string[];
  /** Files of the patch, and existing tests, that building or testing altered. */
  altered: string[];
  failedSetup: FailedStep | null;
}

/** One sentence of Markdown, and the output behind it. */
export interface Finding {
  text: string;
  output?: string;
}

export interface Verdict {
  result: "fixed" | "unverified" | "failed";
  /** Why it failed, or what its proof lacks. */
  findings: Finding[];
  /** What was judged, reproduction included. */
  patch: Patch;
  tree: string;
  changes: FileChange[];
  leftOut: string[];
  /** Null for a patch that was rejected before any test ran. */
  evidence: Evidence | null;
}

/** The one place where measurements become a result. */
export function decide(evidence: Evidence): Pick<Verdict, "result" | "findings"> {
  const failures = failuresIn(evidence);
  if (failures.length > 0) return { result: "failed", findings: failures };
  const gaps = gapsIn(evidence);
  return { result: gaps.length > 0 ? "unverified" : "fixed", findings: gaps };
}

function notPassing(what: string, cases: CaseResult[]): Finding[] {
  const [first] = cases.toSorted((a, b) => Number(Boolean(b.message)) - Number(Boolean(a.message)));
  if (!first) return [];
  const names = cases.map(({ id, after }) => `${code(id)} (${after})`);
  return [{ text: `${what}: ${some(names, 8)}.`, output: first.message }];
}

function failuresIn({ reproduction, suite, checks }: Evidence): Finding[] {
  const failures = notPassing(
    "The reproduction does not pass",
    reproduction?.cases.filter(({ after }) => after !== "passed") ?? [],
  );
  if (suite.kind === "named") {
    failures.push(...notPassing("Other tests do not pass with the patch", suite.regressions));
    if (suite.badExit !== null)
      failures.push({ text: `${code(suite.command)} passed before and now fails.`, output: suite.badExit });
  }
  const binding = checks.filter(({ blamesReproduction }) => !blamesReproduction);
  for (const { command, before, after, output } of suite.kind === "exit-status" ? [suite, ...binding] : binding) {
    if (before && !after) failures.push({ text: `${code(command)} passed before and now fails.`, output });
  }
  return failures;
}

function gapsIn({ reproduction, suite, checks, needChangedTests, altered, failedSetup }: Evidence): Finding[] {
  const gaps: Finding[] = [];
  if (failedSetup) gaps.push({ text: `Set-up failed at ${code(failedSetup.command)}.`, output: failedSetup.output });
  if (!reproduction)
    gaps.push({ text: "No test was seen failing because of the issue, so none shows that it is fixed." });
  else if (!reproduction.byName)
    gaps.push({ text: "The reproduction gives only an exit status, so no test was seen passing by name." });
  if (suite.kind === "missing") gaps.push({ text: suite.reason, output: suite.output });
  if (suite.kind === "exit-status") {
    const text = `${code(suite.command)} gives only an exit status, so the existing tests could not be compared by name.`;
    gaps.push(suite.before ? { text } : { text: `${text} It fails without the patch too.`, output: suite.output });
  }
  for (const { command, output } of checks.filter(({ blamesReproduction }) => blamesReproduction)) {
    gaps.push({ text: `${code(command)} passed before, and objects to the new test.`, output });
  }
  if (needChangedTests.length > 0) {
    const names = codeList(needChangedTests, 8);
    gaps.push({
      text: `With the tests and their settings as they were, the patch fails ${count(needChangedTests.length, "test")}: ${names}. Please check that they had to change.`,
    });
  }
  if (altered.length > 0) {
    gaps.push({
      text: `Building or testing rewrote ${codeList(altered, 8)}, so what ran may not be this patch.`,
    });
  }
  return gaps;
}

/** The shares of the reproduction's failing cases, and of the base's passing tests, that pass. Unknown counts as none. */
export function sharesOf({ evidence }: Pick<Verdict, "evidence">): { f2p: number; p2p: number } {
  const targets = evidence?.reproduction?.cases.filter(({ before }) => before !== "passed") ?? [];
  const f2p = targets.filter(({ after }) => after === "passed").length / Math.max(1, targets.length);
  if (evidence?.suite.kind !== "named") return { f2p, p2p: 0 };
  const { counts, regressions } = evidence.suite;
  const broken = regressions.filter(({ before }) => before === "passed").length;
  return { f2p, p2p: 1 - broken / Math.max(1, counts.passed) };
}

/** It steers a search and decides nothing: over 1 does not mean fixed. */
export function scoreOf(verdict: Pick<Verdict, "evidence">): number {
  const { f2p, p2p } = sharesOf(verdict);
  return f2p + p2p / 60;
}

/** A verdict's findings for a model to read, first failure first. */
export function feedbackOn({ findings }: Pick<Verdict, "findings">, limit: number): string {
  const share = Math.floor(limit / Math.max(1, findings.length));
  return findings.map(({ text, output = "" }) => clip(`${text}\n${output}`.trim(), share)).join("\n\n");
}
