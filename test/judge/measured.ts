import type { Measurements, NamedSuiteResult } from "../../src/core/measurements.js";
import type { TestCase, TestRun } from "../../src/core/test-run.js";
import { compare } from "../../src/judge/compare.js";

/** A run of `file::name` cases. Its exit status agrees with them, unless `more` says otherwise. */
export function runOf(statuses: Record<string, TestCase["status"]>, more: Partial<TestRun> = {}): TestRun {
  const cases = Object.entries(statuses).map(([id, status]) => ({ id, file: id.split("::")[0], status }));
  const isRed = cases.some(({ status }) => status === "failed") || Boolean(more.loadErrors?.length);
  return {
    runners: ["pytest"],
    cases,
    loadErrors: [],
    finished: true,
    exitCode: Number(isRed),
    output: "",
    ms: 1,
    ...more,
  };
}

/** A whole suite's result, from its two runs. */
export function suiteOf(before: TestRun, after: TestRun, more: Partial<NamedSuiteResult> = {}): NamedSuiteResult {
  return {
    kind: "named",
    project: ".",
    command: "test",
    ...compare("test", before, after, new Set(["new::bug"])),
    scope: { whole: true, ran: 2, affected: 2, total: 2 },
    baseRanWhole: true,
    failedBuild: null,
    unsettled: [],
    retired: [],
    ...more,
  };
}

export const GREEN = runOf({ "a::one": "passed", "a::two": "passed" });

/** Of a patch that mends its reproduction and breaks nothing, unless `more` says otherwise. */
export function measured(more: Partial<Measurements> = {}): Measurements {
  return {
    reproduction: {
      command: "test",
      byName: true,
      cases: [{ id: "new::bug", file: "new", before: "failed", after: "passed" }],
    },
    suites: [suiteOf(GREEN, GREEN)],
    checks: [],
    testChanges: [],
    needChangedTests: [],
    altered: [],
    failedSetup: null,
    ...more,
  };
}
