import type { CaseResult, ReproductionResult } from "../core/measurements.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Reproduction } from "../core/report.js";
import type { TestCase, TestRun } from "../core/test-run.js";
import { runTests } from "../ecosystems/runners/run-tests.js";
import { lookUp, shapeOf } from "./compare.js";

/** Runs the frozen reproduction on whatever the sandbox holds. */
export async function runReproduction(
  sandbox: Sandbox,
  reproduction: Reproduction,
): Promise<ReproductionResult & { runners: string[] }> {
  const { command, byName, timeoutSeconds } = reproduction;
  const run = await runTests(sandbox, command, timeoutSeconds);
  return { command, byName, cases: reproductionCases(reproduction, run), runners: run.runners };
}

/** What each of the reproduction's cases did in a run with a patch. */
export function reproductionCases(reproduction: Reproduction, run: TestRun): CaseResult[] {
  const { command, byName, failing, passing, unfinished, others } = reproduction;
  if (!byName) {
    const after = run.exitCode === 0 ? "passed" : "failed";
    return [{ id: command, file: null, before: "failed", after, message: run.output }];
  }

  const result = lookUp(run);
  const known = new Set([...failing, ...passing, ...others]);
  const reported = new Set(run.cases.map(({ id }) => id));
  const unknown = run.cases.filter(({ id }) => !known.has(id));
  /** The case as this run names it. Several of the same shape all stand for it, so that all must pass. */
  const named = (id: string): Pick<TestCase, "id" | "file">[] => {
    const alike = reported.has(id) ? [] : unknown.filter((each) => shapeOf(each.id) === shapeOf(id));
    const wanted = [...failing, ...passing].filter((each) => !reported.has(each) && shapeOf(each) === shapeOf(id));
    return alike.length > 0 && alike.length >= wanted.length ? alike : [{ id, file: null }];
  };

  // Their names were unknown while their file could not run, so all that now report count, and there must be one.
  const revealed = unknown.filter(({ file }) => unfinished.length > 0 && (file === null || unfinished.includes(file)));
  const stillUnfinished = unfinished.filter(
    (file) =>
      revealed.length === 0 ||
      run.exitCode === null ||
      run.loadErrors.some((error) => [file, null].includes(error.file)),
  );
  const all = [
    ...failing.flatMap(named).map((test) => result(test, "failed")),
    ...[...revealed, ...stillUnfinished.map((file) => ({ id: file, file }))].map((test) =>
      result(test, "could not run"),
    ),
    ...passing.flatMap(named).map((test) => result(test, "passed")),
  ];
  return all.filter((each, index) => index === all.findIndex(({ id }) => id === each.id));
}
