import type { Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import type { CaseResult } from "../../core/verdict.js";
import type { NamedBaseline } from "./baseline.js";

/** Looks cases up in a run. One that is not there has not passed, and the run's own failure says why. */
function lookUp(run: TestRun): (id: string, before: CaseResult["before"]) => CaseResult {
  const cases = new Map(run.cases.map((each) => [each.id, each]));
  const why =
    run.exitCode === null ? `The tests ran out of time.\n${run.output}` : (run.loadErrors[0]?.message ?? run.output);
  return (id, before) => {
    const found = cases.get(id);
    return { id, before, after: found?.status ?? "did not run", message: found ? found.message : why };
  };
}

export function reproductionCases(reproduction: Reproduction, run: TestRun): CaseResult[] {
  const { command, byName, failing, passing, unfinished, others } = reproduction;
  if (!byName)
    return [{ id: command, before: "failed", after: run.exitCode === 0 ? "passed" : "failed", message: run.output }];

  const result = lookUp(run);
  const known = new Set([...failing, ...passing, ...others]);
  const isNew = ({ id, file }: TestCase): boolean => !known.has(id) && (file === null || unfinished.includes(file));
  // Their names were unknown while their file could not run, so all that now report count, and at least one must.
  const revealed = unfinished.length > 0 ? run.cases.filter(isNew).map(({ id }) => id) : [];
  const stillUnfinished = unfinished.filter(
    (file) =>
      revealed.length === 0 ||
      run.exitCode === null ||
      run.loadErrors.some((error) => [file, null].includes(error.file)),
  );
  return [
    ...failing.map((id) => result(id, "failed")),
    ...[...revealed, ...stillUnfinished].map((id) => result(id, "could not run")),
    ...passing.map((id) => result(id, "passed")),
  ];
}

/** Tests that passed on the base and do not in this run, and whatever fails anew in the files that were changed. */
export function regressionsIn(baseline: NamedBaseline, run: TestRun, changed: string[]): CaseResult[] {
  const result = lookUp(run);
  const known = new Set(baseline.cases.map(({ id }) => id));
  const isChanged = (file: string | null): file is string =>
    file !== null && changed.includes(file) && !baseline.unloadable.includes(file);
  return [
    ...baseline.cases.filter(({ status }) => status === "passed").map(({ id }) => result(id, "passed")),
    ...run.cases
      .filter(({ id, file, status }) => status === "failed" && !known.has(id) && isChanged(file))
      .map(({ id }) => result(id, "could not run")),
    ...run.loadErrors.flatMap(({ file, message }): CaseResult[] =>
      isChanged(file) ? [{ id: file, before: "could not run", after: "failed", message }] : [],
    ),
  ].filter(({ after }) => after !== "passed");
}
