import type { Environment, FailedStep, RecipeFault } from "../core/environment.js";
import type { TestRun } from "../core/test-run.js";
import { count } from "../core/text.js";
import { runTests } from "../ecosystems/runners/run-tests.js";
import { runnerNamed } from "../ecosystems/runners/runners.js";
import type { ProjectEnvironment } from "./project-environment.js";

export interface TrialRun extends TestRun {
  builds: (FailedStep & { passed: boolean })[];
}

/** Builds the base and runs its tests. The caller keeps the result, which is then the baseline. */
export type RunSuite = (environment: Environment) => Promise<TrialRun | null>;

/** How a recipe did. */
export interface RecipeTrial {
  /** Null when it works. */
  fault: RecipeFault | null;
  passed: number;
  /** The higher, the nearer to working. */
  grade: number;
  /** True when the suite was stopped for time, so that `passed` says little. */
  isSlow?: boolean;
}

/** How tools say that something was not installed or not built. */
const MISSING =
  /ModuleNotFoundError|No module named|ImportError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|Failed to (resolve|load url)|command not found|cannot open shared object/;
/** How a test says that a file or a server is not there, which a fuller recipe may mend. */
const ABSENT = /ENOENT|No such file|ECONNREFUSED|Connection refused|not found/i;

const USABLE = 4;

export const UNTRIED: RecipeTrial = { fault: null, passed: 0, grade: USABLE + 2 };

/** Whether most tests pass by name, so that a patch can be proved even if something is amiss. */
export function isUsable({ grade }: RecipeTrial): boolean {
  return grade >= USABLE;
}

export function isBetter(trial: RecipeTrial, than: RecipeTrial): boolean {
  // A recipe may have no flaw only because it leaves tests out.
  const canCount = [trial, than].every((each) => isUsable(each) && !each.isSlow);
  const byCount = trial.grade === than.grade || (canCount && trial.passed !== than.passed);
  return byCount ? trial.passed > than.passed : trial.grade > than.grade;
}

export function failedToSetUp(step: FailedStep): RecipeTrial {
  return { fault: { ...step, problem: "set-up fails" }, passed: 0, grade: 0 };
}

/** A recipe works when its build does, its tests are reported by name, and most of them pass. */
export function trialOf(command: string | null, run: TrialRun | null): RecipeTrial {
  if (command === null || !run)
    return { fault: { problem: "no test command is known", command: "", output: "" }, passed: 0, grade: 1 };
  const cases = run.cases.filter(({ isGroup }) => !isGroup);
  const passed = cases.filter(({ status }) => status === "passed").length;
  const failed = cases.filter(({ status }) => status === "failed").length + run.loadErrors.length;
  const output = [...run.loadErrors.slice(0, 3).map(({ message }) => message), run.output].join("\n");
  const faulty = (grade: number, problem: string, step: FailedStep = { command, output }): RecipeTrial => ({
    fault: { problem, command: step.command, output: step.output },
    passed,
    grade,
  });

  const build = run.builds.find((each) => !each.passed);
  if (build) return faulty(passed > failed ? 3 : 1, "the build fails", build);
  // A suite that is only slow is run in parts, and some runners report nothing until they end.
  if (run.exitCode === null && passed >= failed) return { fault: null, passed, grade: USABLE + 2, isSlow: true };
  const isNamed = run.runners.some((runner) => !runnerNamed(runner)?.checksTypes);
  if (!isNamed)
    return run.exitCode === 0
      ? faulty(2, "the tests give only an exit status")
      : faulty(1, "the test command fails, and names no test");
  if (passed <= failed)
    return faulty(
      passed > 0 ? 3 : 1.5,
      passed === 0 ? "no test passes" : `only ${count(passed, "test")} of ${passed + failed} pass`,
    );
  if (!run.finished) return faulty(3, "the run stops before all its tests have run");
  if ((run.exitCode === 0) !== (failed === 0))
    return faulty(3, `the test command exits ${run.exitCode} with ${count(failed, "failing test")}`);
  if (failed > 0 && MISSING.test(output)) return faulty(USABLE, "some tests lack a module or a program");
  return { fault: null, passed, grade: USABLE + (failed > 0 && ABSENT.test(output) ? 1 : 2) };
}

/** Whether it works, and no test misses something that another recipe might provide. */
export function isComplete({ grade }: RecipeTrial): boolean {
  return grade === USABLE + 2;
}

/** A file that makes one test fail. */
export interface FailingTest {
  path: string;
  content: string;
}

/** Whether results come only from JUnit files or TAP, which the command could write whatever its tests did. */
export function isSelfReported({ runners }: TestRun): boolean {
  return runners.some((runner) => runnerNamed(runner)?.isLastResort);
}

/** Whether the test command, given a failing test, names a failure that the base does not have. */
export async function reportsFailure(
  environment: ProjectEnvironment,
  { failing, base, signal }: { failing: FailingTest; base: TestRun; signal: AbortSignal },
): Promise<boolean> {
  const seconds = Math.ceil((4 * base.ms) / 1000) + 60;
  const sandbox = await environment.open(signal);
  try {
    await sandbox.writeFile(failing.path, Buffer.from(failing.content));
    for (const command of environment.build) await sandbox.run(command, { timeoutSeconds: 600 });
    const { cases, exitCode } = await runTests(sandbox, environment.test ?? "false", seconds);
    const failedBefore = new Set(base.cases.flatMap(({ id, status }) => (status === "failed" ? id : [])));
    return exitCode !== 0 && cases.some(({ id, status }) => status === "failed" && !failedBefore.has(id));
  } finally {
    await sandbox.close();
  }
}
