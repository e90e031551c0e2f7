import { bullets, paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import {
  type CaseResult,
  type CheckResult,
  type Measurements,
  type NamedSuiteResult,
  namedSuites,
  type SuiteResult,
  withoutGroups,
} from "../../core/measurements.js";
import { count } from "../../core/text.js";
import { testsPassedBefore } from "../../judge/compare.js";
import { codeList, describeChange } from "./sections.js";

const MOST_CASES = 12;
const STATES: Record<CaseResult["before"] | CaseResult["after"], string> = {
  passed: "✅ passes",
  failed: "❌ fails",
  skipped: "skipped",
  "could not run": "❌ cannot run",
  "did not run": "❌ did not run",
};

const state = (passed: boolean | null): string => (passed === null ? "not run" : STATES[passed ? "passed" : "failed"]);

function caseRows(cases: CaseResult[]): string[][] {
  const isGuard = ({ before, after }: CaseResult): boolean => before === "passed" && after === "passed";
  const guards = cases.filter(isGuard);
  // Cases that pass throughout prove the least, so several of them share a row.
  const named = (guards.length > 1 ? cases.filter((each) => !isGuard(each)) : cases).slice(0, MOST_CASES);
  const shared = sharedStart(named.map(({ id }) => id));
  const rows = named.map(({ id, before, after }) => [code(id.slice(shared)), STATES[before], STATES[after]]);
  const rest = cases.filter((each) => !named.includes(each));
  const passing = (when: "before" | "after"): string => {
    const passed = rest.filter((each) => each[when] === "passed").length;
    return `${passed === rest.length ? "✅ " : ""}${passed} pass`;
  };
  return rest.length > 0
    ? [...rows, [`${count(rest.length, "more case")} of the reproduction`, passing("before"), passing("after")]]
    : rows;
}

/** The length of the file and the groups that several cases all begin with, which would only crowd each row. */
function sharedStart([first = "", ...others]: string[]): number {
  const ends = [...first.matchAll(/::| > /g)].map(({ 0: mark, index }) => index + mark.length);
  return ends.findLast((end) => others.length > 0 && others.every((id) => id.startsWith(first.slice(0, end)))) ?? 0;
}

function suiteRow(suite: SuiteResult): string[] {
  const tests = suite.project === "." ? "Existing tests" : `Existing tests in ${code(suite.project)}`;
  if (suite.kind === "missing") return [tests, "could not run", "could not run"];
  if (suite.kind === "exit-status")
    return [`${code(suite.command)} (exit status only)`, state(suite.before), state(suite.after)];
  const { counts, scope, regressions, vanished, retired, baseRanWhole } = suite;
  const broken = [...regressions, ...vanished];
  const lost = testsPassedBefore(broken) + retired.length;
  const pass = (tests: number, isGood = tests > 0): string =>
    `${isGood ? "✅" : "❌"} ${tests.toLocaleString("en-US")} pass`;
  const after = pass(counts.passed - lost, broken.length === 0 && counts.passed > 0);
  return [
    scope.whole ? tests : `${tests}, in ${scope.ran} of ${count(scope.total, "file")}`,
    baseRanWhole ? pass(counts.passed) : "run only where needed",
    retired.length > 0 ? `${after}, ⚠️ ${retired.length} no longer run` : after,
  ];
}

function checkRow({ command, before, after }: CheckResult): string[] {
  return [code(command.replace(" {files}", "")), state(before), after === null ? "too slow to run" : state(after)];
}

function caveats({ counts, flaky, retired }: NamedSuiteResult): string[] {
  return [
    counts.failed > 0 && `Not counted: ${count(counts.failed, "test")} that failed on the base already.`,
    counts.unloadableFiles > 0 &&
      `Not counted: ${count(counts.unloadableFiles, "test file")} that could not run on the base.`,
    flaky.length > 0 && `Flaky, and not counted: ${codeList(flaky, 8)}.`,
    retired.length > 0 && `The patch removes or skips ${codeList(retired, 8)}. The old versions pass with it.`,
  ].filter((line) => typeof line === "string");
}

/** What was measured before and after, and whatever qualifies it. `blame` names the agent that changed each test. */
export function proof(measurements: Measurements, baseCommit: string, { blame }: { blame: boolean }): string {
  const { reproduction, suites, checks, testChanges } = measurements;
  const rows = [
    ...caseRows(withoutGroups(reproduction?.cases ?? [])),
    ...suites.map(suiteRow),
    ...checks.slice(0, 10).map(checkRow),
  ];
  const changes = testChanges.map((change) => describeChange(change) + (blame ? `, by the ${change.by}` : ""));
  return paragraphs(
    table(["Test", `Before (${baseCommit.slice(0, 7)})`, "After"], rows),
    bullets(namedSuites(measurements).flatMap(caveats)),
    changes.length > 0 && `**Changes to existing tests and their settings**\n\n${bullets(changes, 40)}`,
  );
}
