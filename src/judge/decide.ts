import { code, codeList } from "../core/markdown/safe.js";
import {
  type CaseResult,
  type ComparedRun,
  type Measurements,
  type NamedSuiteResult,
  type RunEnding,
  ranInPart,
  type SuiteResult,
  targetsOf,
  turnedRed,
} from "../core/measurements.js";
import { count, some } from "../core/text.js";
import type { Finding, Verdict } from "../core/verdict.js";
import { oldTestGaps, staleMarks } from "./old-tests/findings.js";

/** The findings that name the tests which are to prove a patch. Those are a reproduction, or a change's own tests. */
export interface Wording {
  unmended: string;
  noTarget: string;
  unnamed: string;
  /** Who removed an old test. */
  remover: string;
}

const OF_A_FIX: Wording = {
  unmended: "The reproduction does not pass",
  noTarget: "No test was seen failing because of the issue, so none shows that it is fixed.",
  unnamed: "The reproduction gives only an exit status, so no test was seen passing by name.",
  remover: "The reproduction",
};

/** The one place where measurements become a result. A failure is the patch's fault; a gap is a hole in its proof. */
export function decide(measurements: Measurements, wording = OF_A_FIX): Pick<Verdict, "result" | "findings"> {
  const failures = failuresIn(measurements, wording);
  if (failures.length > 0) return { result: "failed", findings: failures };
  const gaps = gapsIn(measurements, wording);
  return { result: gaps.length > 0 ? "unverified" : "fixed", findings: gaps };
}

function failuresIn({ reproduction, suites, checks }: Measurements, wording: Wording): Finding[] {
  const unmended = reproduction?.cases.filter(({ after }) => after !== "passed") ?? [];
  const broken = checks.filter(
    ({ before, after, blamesReproduction }) => before && after === false && !blamesReproduction,
  );
  return [
    ...notPassing(wording.unmended, unmended),
    ...suites.flatMap((suite) => suiteFailures(suite, unmended.length > 0)),
    ...broken.map(nowFails),
  ];
}

function suiteFailures(suite: SuiteResult, isExplained: boolean): Finding[] {
  if (suite.kind === "missing") return [];
  if (suite.kind === "exit-status") return suite.before && !suite.after ? [nowFails(suite)] : [];
  const broken = [...suite.regressions, ...suite.vanished];
  if (broken.length > 0 || isExplained)
    return [...notPassing("Other tests do not pass with the patch", broken), ...staleMarks(suite.regressions)];
  return suite.runs
    .filter((run) => turnedRed(run) && run.after.failures === 0)
    .map(({ command, after }) => nowFails({ command, output: after.output }));
}

function nowFails({ command, output }: { command: string; output: string }): Finding {
  return { text: `${code(command)} passed before and now fails.`, output };
}

function notPassing(what: string, cases: CaseResult[]): Finding[] {
  if (cases.length === 0) return [];
  const names = cases.map(({ id, after }) => `${code(id)} (${after})`);
  return [{ text: `${what}: ${some(names, 8)}.`, output: cases.find(({ message }) => message)?.message }];
}

function gapsIn(measurements: Measurements, wording: Wording): Finding[] {
  const { reproduction, suites, checks, altered, failedSetup } = measurements;
  const gaps: Finding[] = [];
  if (failedSetup) gaps.push({ text: `Set-up failed at ${code(failedSetup.command)}.`, output: failedSetup.output });
  if (!reproduction || targetsOf(measurements).length === 0) gaps.push({ text: wording.noTarget });
  else if (!reproduction.byName) gaps.push({ text: wording.unnamed });
  if (suites.length === 0) gaps.push({ text: "No existing test ran, so the patch may break something unseen." });
  gaps.push(...suites.flatMap((suite) => suiteGaps(suite).map((gap) => inProject(suite, gap))));
  for (const { command, output } of checks.filter(({ blamesReproduction }) => blamesReproduction)) {
    gaps.push({ text: `${code(command)} passed before, and objects to the new test.`, output });
  }
  for (const { command, output } of checks.filter(({ before, after }) => before === null && after === false)) {
    gaps.push({ text: `${code(command)} fails with the patch, and could not be tried without it.`, output });
  }
  gaps.push(...oldTestGaps(measurements, wording.remover));
  if (altered.length > 0) {
    gaps.push({ text: `Building or testing rewrote ${codeList(altered, 8)}, so what ran may not be this patch.` });
  }
  return gaps;
}

function inProject({ project }: SuiteResult, gap: Finding): Finding {
  return project === "." ? gap : { ...gap, text: `In ${code(project)}: ${gap.text}` };
}

function suiteGaps(suite: SuiteResult): Finding[] {
  if (suite.kind === "missing") return [{ text: suite.reason, output: suite.output }];
  if (suite.kind === "exit-status") {
    const why = suite.why ? ` ${suite.why}` : "";
    const text = `${code(suite.command)} gives only an exit status, so the existing tests could not be compared by name.${why}`;
    return [suite.before ? { text } : { text: `${text} It fails without the patch too.`, output: suite.output }];
  }
  // The first doubt about the base explains the others.
  const doubt = baseDoubt(suite) ?? suite.runs.map(runDoubt).find((each) => each !== null);
  return [...(doubt ? [doubt] : []), ...timeGaps(suite)];
}

function baseDoubt({ failedBuild, counts, scope, runs, command }: NamedSuiteResult): Finding | null {
  if (failedBuild) {
    const text = `The build fails without the patch, at ${code(failedBuild.command)}, so the existing tests prove nothing.`;
    return { text, output: failedBuild.output };
  }
  if (counts.passed > 0) return null;
  const hasFailures = counts.failed + counts.unloadableFiles > 0;
  // Part of a suite may hold nothing but the reproduction.
  if (!hasFailures && !scope.whole) return null;
  const advice = hasFailures ? " If they need a service such as a database, set `environment.start`." : "";
  return {
    text: `No existing test passes without the patch under ${code(command)}, so nothing shows that it breaks nothing.${advice}`,
    output: runs[0]?.before?.output,
  };
}

/** Where a run's exit status or its early end casts doubt on the results that were read from it. */
function runDoubt(run: ComparedRun): Finding | null {
  const { command, before, after } = run;
  const problem =
    (before && endingProblem(before, "Without the patch", command)) ?? endingProblem(after, "With the patch", command);
  if (problem || !turnedRed(run)) return problem;
  return { text: `${code(command)} passed before, and now fails on different tests each time.`, output: after.output };
}

export function endingProblem(
  { exitCode, finished, failures, output }: RunEnding,
  when: string,
  command: string,
): Finding | null {
  const problem = (what: string): Finding => ({ text: `${when}, ${code(command)} ${what}.`, output });
  if (!finished || exitCode === null) return problem("stops before all its tests have run");
  if (exitCode === 0 && failures > 0) return problem(`exits 0 though it reports ${count(failures, "failure")}`);
  if (exitCode !== 0 && failures === 0) return problem(`exits ${exitCode} though it reports no failing test`);
  return null;
}

function timeGaps({ scope, unsettled }: NamedSuiteResult): Finding[] {
  if (!ranInPart(scope) && unsettled.length === 0) return [];
  const left = scope.affected - scope.ran;
  const what = left > 0 ? `${count(left, "test file")} that the patch could affect` : "The existing tests";
  const gap: Finding = {
    text: `${what} could not be run in the time left. A higher \`budget.minutes\` gives more.`,
    lacksTime: true,
  };
  if (unsettled.length === 0) return [gap];
  const names = codeList(unsettled, 8);
  return [gap, { text: `These fail with the patch, and may or may not without it: ${names}.`, lacksTime: true }];
}
