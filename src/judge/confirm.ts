import type { CaseResult, Comparison } from "../core/measurements.js";
import type { Syntax } from "../core/ports/syntax.js";
import type { TestRun } from "../core/test-run.js";
import { chainsOnTests } from "../ecosystems/runners/invocation.js";
import { compare, isWorse, shapeOf, testsPassedBefore, withStatus } from "./compare.js";
import { withFailuresMoved } from "./moved-tests.js";
import type { SuiteTask } from "./suite-task.js";
import { fitsAgain, limitAfter } from "./time.js";

type RetryTask = Pick<
  SuiteTask,
  | "testbed"
  | "baselines"
  | "project"
  | "changed"
  | "moves"
  | "ownIds"
  | "mendsReproduction"
  | "runAfresh"
  | "checksEnded"
>;

/** A command's run with the patch, and the run on the base to hold it against. */
export interface RunPair {
  command: string;
  after: TestRun;
  before: (TestRun & { command: string }) | null;
  /** The test files that the command should report on. */
  files: string[];
}

/**
 * Compares two runs, and gives what the patch seems to break a second look. A test is flaky if it passes on a second
 * try, or now fails on the base too. Each try is the same command in a new sandbox: a test that fails only after
 * another one, or only on a clean checkout, is broken and not flaky.
 */
export async function confirmed(task: RetryTask, { command, before, after, files }: RunPair): Promise<Comparison> {
  const { time, syntax } = task.testbed;
  const isChain = await isChained(command, after, syntax);
  function compared(base: TestRun | null, run: TestRun): Comparison {
    const finished = run.finished && !(isChain && leftFilesOut(run, files));
    return compare(command, base && withFailuresMoved(base, task.moves), { ...run, finished }, task.ownIds);
  }
  const first = compared(before, after);
  // A patch that fails the reproduction earns no second look, and those cases are reported there.
  if (!task.mendsReproduction)
    return { ...first, regressions: first.regressions.filter(({ id }) => !task.ownIds.has(id)) };
  if (!isWorse(first) || after.exitCode === null) return first;
  if (isOnlyRemoval(task, first)) return first;
  // The base had the machine to itself, and a test may have timed out only beside a linter.
  await task.checksEnded;
  if (!fitsAgain(time, after)) return first;

  const again = await task.runAfresh(command, Math.min(limitAfter(after), time.secondsLeft()));
  if (again.exitCode === null) return first;
  const second = onlyRepeated(compared(before, again), first);
  const passedOnce = second.regressions.filter((each) => each.before === "passed");
  if (!before || passedOnce.length === 0 || !fitsAgain(time, before)) return second;

  const baseAgain = await task.baselines.again(task.project.before, before.command, limitAfter(before));
  const failsThere = new Set(withStatus(baseAgain, "failed").map(({ id }) => id));
  const unsteady = passedOnce.filter(({ id }) => failsThere.has(id));
  if (unsteady.length === 0) return second;
  // The base is red now as well, so the patch is not what turned the suite red.
  const { runs } = compared(baseAgain, again);
  return withFlaky({ ...second, runs }, unsteady);
}

/** Tests that are gone from files that the patch changes will be gone on every try. */
function isOnlyRemoval({ changed }: RetryTask, { regressions, vanished }: Comparison): boolean {
  return (
    regressions.length === 0 && vanished.length > 0 && vanished.every(({ file }) => file && changed.includes(file))
  );
}

/** The second comparison, in which a test that was broken in only one of the two counts as flaky. */
function onlyRepeated(second: Comparison, first: Comparison): Comparison {
  const brokenIn = ({ regressions, vanished }: Comparison): CaseResult[] => [...regressions, ...vanished];
  // A test that the base does not know may be named differently on each run.
  const nameOf = ({ id, before }: CaseResult): string => (before === "passed" ? id : shapeOf(id));
  const notIn = (other: Comparison, results: CaseResult[]): CaseResult[] => {
    const names = new Set(brokenIn(other).map(nameOf));
    return results.filter((each) => !names.has(nameOf(each)));
  };
  return withFlaky(second, [...notIn(second, brokenIn(first)), ...notIn(first, brokenIn(second))]);
}

function withFlaky(comparison: Comparison, flaky: CaseResult[]): Comparison {
  const ids = new Set(flaky.map(({ id }) => id));
  const { counts, regressions, vanished } = comparison;
  return {
    ...comparison,
    counts: { ...counts, passed: counts.passed - testsPassedBefore(flaky) },
    regressions: regressions.filter(({ id }) => !ids.has(id)),
    vanished: vanished.filter(({ id }) => !ids.has(id)),
    flaky: [...comparison.flaky, ...ids],
  };
}

/**
 * In `a && b`, a test of `a` that always fails keeps all of `b` from running. Package managers print the scripts
 * that they run, so a chain shows either in the command or at the start of a line of its output.
 */
async function isChained(command: string, { output }: TestRun, syntax: Syntax): Promise<boolean> {
  const scripts = [command, ...(output.match(/(?<=^[>$] ).*&&.*/gm) ?? [])];
  return (await Promise.all(scripts.map((script) => chainsOnTests(script, syntax)))).includes(true);
}

/** Whether the run failed, and said nothing of some of these files. */
function leftFilesOut({ exitCode, cases, loadErrors }: TestRun, files: string[]): boolean {
  const reported = new Set([...cases, ...loadErrors].map(({ file }) => file));
  return exitCode !== 0 && !reported.has(null) && files.some((file) => !reported.has(file));
}
