import { bullets, paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import { count } from "../../core/text.js";
import type { CaseResult, Evidence, NamedSuiteResult, SuiteResult, Verdict } from "../../core/verdict.js";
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
  if (suite.kind === "missing") return ["Existing tests", "could not run", "could not run"];
  if (suite.kind === "exit-status")
    return [`${code(suite.command)} (exit status only)`, state(suite.before), state(suite.after)];
  const { counts, scope, regressions, retired } = suite;
  const broken = regressions.filter(({ before }) => before === "passed").length;
  const pass = (tests: number): string => `${tests.toLocaleString("en-US")} pass`;
  const after = `${broken > 0 ? "❌" : "✅"} ${pass(counts.passed - broken - retired.length)}`;
  return [
    scope ? `Existing tests, in ${scope.ran} of ${count(scope.total, "file")}` : "Existing tests",
    `✅ ${pass(counts.passed)}`,
    retired.length > 0 ? `${after}, ⚠️ ${retired.length} no longer run` : after,
  ];
}

function caveats({ scope, counts, flaky, retired }: NamedSuiteResult): string[] {
  return [
    scope &&
      `The whole suite is too slow for the time budget, so the ${scope.ran} of its ${count(scope.total, "test file")} most related to this change ran.`,
    counts.failed > 0 && `Not counted: ${count(counts.failed, "test")} that failed on the base already.`,
    counts.unloadableFiles > 0 &&
      `Not counted: ${count(counts.unloadableFiles, "test file")} that could not run on the base.`,
    flaky.length > 0 && `Flaky, and not counted: ${codeList(flaky, 8)}.`,
    retired.length > 0 && `The patch removes or skips ${codeList(retired, 8)}. The old versions pass with it.`,
  ].filter((line) => typeof line === "string");
}

/** One line on what was proved. */
export function headline({ result, evidence }: Verdict): string {
  if (result !== "fixed" || evidence?.suite.kind !== "named")
    return "⚠️ **Not verified.** The patch lacks part of its proof.";
  const mended = evidence.reproduction?.cases.filter(({ before }) => before !== "passed").length ?? 0;
  const { counts, scope, retired } = evidence.suite;
  const tests = count(counts.passed, `${scope ? "related " : ""}test`);
  const existing =
    counts.passed === 0 ? "No other test passed steadily before" : `No regression in the ${tests} that passed before`;
  const switchedOff = retired.length > 0 ? ` ⚠️ The patch removes or skips ${retired.length} of them.` : "";
  return `✅ **Verified.** ${count(mended, "test")} went from failing to passing. ${existing}.${switchedOff}`;
}

/** What was measured before and after, and whatever qualifies it. `blame` names the agent that changed each test. */
export function proof(
  { reproduction, suite, checks, testChanges }: Evidence,
  baseCommit: string,
  { blame }: { blame: boolean },
): string {
  const rows = [
    ...caseRows(reproduction?.cases ?? []),
    suiteRow(suite),
    ...checks
      .slice(0, 10)
      .map(({ command, before, after }) => [
        code(command),
        before === null ? "too slow to run" : state(before),
        state(after),
      ]),
  ];
  const changes = testChanges.map((change) => describeChange(change) + (blame ? `, by the ${change.by}` : ""));
  return paragraphs(
    table(["Test", `Before (${baseCommit.slice(0, 7)})`, "After"], rows),
    suite.kind === "named" && bullets(caveats(suite)),
    changes.length > 0 && `**Changes to existing tests and their settings**\n\n${bullets(changes, 40)}`,
  );
}
