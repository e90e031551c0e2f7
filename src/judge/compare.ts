import { type CaseResult, type Comparison, type RunEnding, turnedRed } from "../core/measurements.js";
import type { TestCase, TestRun } from "../core/test-run.js";
import { clip } from "../core/text.js";
import { groupBy } from "../ecosystems/runners/group-by.js";
import { isTypeCheck } from "../ecosystems/runners/type-checkers/report.js";

/** Only the first failures keep their messages, since all of this is journalled. */
const MOST_MESSAGES = 10;

/** Looks cases up in a run. One that is not there has not passed, and the run's own failure says why. */
export function lookUp(
  run: TestRun,
): (test: Pick<TestCase, "id" | "file">, before: CaseResult["before"]) => CaseResult {
  const cases = new Map(run.cases.map((each) => [each.id, each]));
  const loadErrors = new Map(run.loadErrors.map(({ file, message }) => [file, message]));
  return ({ id, file }, before) => {
    const found = cases.get(id);
    if (found)
      return { id, file: found.file, before, after: found.status, message: found.message, isGroup: found.isGroup };
    const why = loadErrors.get(file) ?? run.loadErrors[0]?.message ?? run.output;
    const message = run.exitCode === null ? `The tests ran out of time.\n${run.output}` : why;
    return { id, file, before, after: "did not run", message };
  };
}

/** A name without what may differ from one run to the next: counters, times, addresses and random ids. */
export function shapeOf(id: string): string {
  return id.replace(/[0-9a-f-]{2,}|\d/gi, (word) => (/\d/.test(word) ? "#" : word));
}

/** A group is left out, since the tests in it speak for it. */
export function withStatus({ cases }: Pick<TestRun, "cases">, status: TestCase["status"]): TestCase[] {
  return cases.filter((each) => each.status === status && !each.isGroup);
}

/** Files that a type checker read guard a patch too, but are counted as tests only where there are no others. */
export function counted({ cases }: Pick<TestRun, "cases">): Pick<TestRun, "cases"> {
  return { cases: cases.every(isTypeCheck) ? cases : cases.filter((each) => !isTypeCheck(each)) };
}

/** How many of these passed on the base, leaving out the files that a type checker read. */
export function testsPassedBefore(results: CaseResult[]): number {
  return results.filter((each) => each.before === "passed" && !isTypeCheck(each)).length;
}

export function endingOf(run: TestRun): RunEnding {
  const { exitCode, finished } = run;
  const failures = withStatus(run, "failed").length + run.loadErrors.length;
  const endedWell = exitCode === 0 && finished && failures === 0;
  return { exitCode, finished, failures, output: endedWell ? "" : clip(run.output, 4000) };
}

/**
 * What became of the base's tests in a run with the patch. `before` is null where the base did not have to run.
 * `own` holds the ids of the reproduction, which is no existing test.
 */
export function compare(command: string, before: TestRun | null, after: TestRun, own: Set<string>): Comparison {
  const base = before ?? { cases: [], loadErrors: [] };
  const result = lookUp(after);
  const passed = withStatus(base, "passed");
  const failed = new Set(withStatus(after, "failed").map(({ id }) => id));
  const brokenGroups = base.cases.filter(({ id, status, isGroup }) => isGroup && status === "passed" && failed.has(id));
  const lost = [...passed, ...brokenGroups]
    .map((test) => result(test, "passed"))
    .filter(({ after }) => after !== "passed");
  const known = new Set(base.cases.map(({ id }) => id));
  const newcomers = withStatus(after, "passed").filter(({ id }) => !known.has(id) && !own.has(id));
  const gone = lost.filter(({ after }) => after !== "failed");
  const renamed = after.finished ? renamedAmong(gone, newcomers) : new Set<CaseResult>();
  const regressions = [...lost.filter(({ after }) => after === "failed"), ...newFailures(base, after)];
  return {
    runs: [{ command, before: before && endingOf(before), after: endingOf(after) }],
    counts: {
      passed: withStatus(counted(base), "passed").length,
      failed: withStatus(counted(base), "failed").length,
      unloadableFiles: base.loadErrors.length,
    },
    regressions: briefly(regressions),
    vanished: briefly(gone.filter((each) => !renamed.has(each))),
    renamed: briefly([...renamed], 0),
    flaky: [],
  };
}

function briefly(results: CaseResult[], messages = MOST_MESSAGES): CaseResult[] {
  return results.map((each, index) => (index < messages ? each : { ...each, message: undefined }));
}

/** A file's missing tests count as renamed when it has at least as many new ones that pass. */
function renamedAmong(gone: CaseResult[], newcomers: TestCase[]): Set<CaseResult> {
  const unit = ({ id, file }: Pick<TestCase, "id" | "file">): string => file ?? id.split("::")[0] ?? "";
  const arrived = groupBy(newcomers, unit);
  const missing = groupBy(
    gone.filter(({ after }) => after === "did not run"),
    unit,
  );
  return new Set(
    [...missing].flatMap(([name, tests]) => (tests.length <= (arrived.get(name)?.length ?? 0) ? tests : [])),
  );
}

/** Whatever fails now that neither passed nor failed on the base, in any file. */
function newFailures(base: Pick<TestRun, "cases" | "loadErrors">, after: TestRun): CaseResult[] {
  const statusBefore = new Map(base.cases.map(({ id, status }) => [id, status]));
  const present = new Set(after.cases.map(({ id }) => id));
  const unloadable = new Set(base.loadErrors.map(({ file }) => file));
  // An old failure whose name differs on each run is still the old failure.
  const oldFailures = groupBy(
    withStatus(base, "failed").filter(({ id }) => !present.has(id)),
    ({ id }) => shapeOf(id),
  );
  const isNew = ({ id }: TestCase): boolean =>
    statusBefore.has(id) ? statusBefore.get(id) === "skipped" : !oldFailures.get(shapeOf(id))?.pop();
  const failure = ({ id, file, message }: Omit<TestCase, "status">): CaseResult => ({
    id,
    file,
    before: "could not run",
    after: "failed",
    message,
  });
  return [
    ...withStatus(after, "failed").filter(isNew).map(failure),
    ...after.loadErrors
      .filter(({ file }) => !unloadable.has(file))
      .map(({ file, message }) => failure({ id: file ?? "loading the tests", file, message })),
  ];
}

/** The comparisons of several runs, as one. */
export function joined(parts: Comparison[]): Comparison {
  const sum = (key: keyof Comparison["counts"]): number => parts.reduce((all, { counts }) => all + counts[key], 0);
  return {
    runs: parts.flatMap(({ runs }) => runs),
    counts: { passed: sum("passed"), failed: sum("failed"), unloadableFiles: sum("unloadableFiles") },
    regressions: parts.flatMap(({ regressions }) => regressions),
    vanished: parts.flatMap(({ vanished }) => vanished),
    renamed: parts.flatMap(({ renamed }) => renamed),
    flaky: parts.flatMap(({ flaky }) => flaky),
  };
}

/** Whether the patch is to blame for something in it. */
export function isWorse({ regressions, vanished, runs }: Comparison): boolean {
  return regressions.length + vanished.length > 0 || runs.some(turnedRed);
}

/** Of tests run several times on each side, those that the change mends and those that it keeps. One that wavers is neither. */
export function steadyTransitions(before: TestRun[], after: TestRun[]): { failToPass: string[]; passToPass: string[] } {
  const passedInAll = (runs: TestRun[]): string[] => {
    const [first = [], ...others] = runs.map((run) => withStatus(run, "passed").map(({ id }) => id));
    const again = others.map((ids) => new Set(ids));
    return first.filter((id) => again.every((ids) => ids.has(id)));
  };
  // A test that never reported on the base was in a file that could not be loaded without the change.
  const unbroken = new Set(
    before.flatMap(({ cases }) => cases.flatMap(({ id, status }) => (status === "failed" ? [] : id))),
  );
  const passedBefore = new Set(passedInAll(before));
  const passing = passedInAll(after);
  return {
    failToPass: passing.filter((id) => !unbroken.has(id)),
    passToPass: passing.filter((id) => passedBefore.has(id)),
  };
}
