import { code } from "../core/markdown/safe.js";
import type { Comparison, NamedSuiteResult, SuiteResult } from "../core/measurements.js";
import type { TestRun } from "../core/test-run.js";
import { REPORTS_TOO_LARGE } from "../ecosystems/runners/run-tests.js";
import { runnerNamed } from "../ecosystems/runners/runners.js";
import { isRunnableTest } from "../ecosystems/test-files.js";
import type { Baseline } from "./baseline.js";
import { confirmed } from "./confirm.js";
import { runSlowSuite } from "./slow-suite.js";
import { isInProject, type SuiteTask } from "./suite-task.js";
import { fitsAgain, limitAfter } from "./time.js";

type Ending = Pick<TestRun, "exitCode" | "output"> & Partial<Pick<TestRun, "loadErrors">>;

/** What a command can show, going by a run of it that came to an end. */
export function kindOf({ runners, exitCode, cases, loadErrors }: TestRun): SuiteResult["kind"] {
  const couldStart = exitCode !== 126 && exitCode !== 127;
  // A type checker ahead of a script says nothing of the tests that the script runs.
  if (runners.every((runner) => runnerNamed(runner)?.checksTypes)) return couldStart ? "exit-status" : "missing";
  return couldStart || cases.length + loadErrors.length > 0 ? "named" : "missing";
}

/** Runs one project's existing tests on a tree, and holds the results against the base's. */
export async function measureSuite(task: SuiteTask): Promise<SuiteResult> {
  const { baselines, project, command } = task;
  const { time } = task.testbed;
  // The base has usually run while the agents worked. If it is still running, the patch does not wait for it.
  const isKnown = await baselines.hasSuite(project.before);
  const guess = Math.min(time.quickSeconds, time.secondsLeft() / 2);
  const [base, early] = await Promise.all([
    baselines.suite(project.before),
    isKnown || guess < 1 ? null : task.run(command, guess),
  ]);
  if (!base) throw new Error("A project with no test command has no suite to measure.");
  if (base.exitCode !== null && kindOf(base) === "missing") return unstartable(task, base);

  // A run that was stopped may have left its sandbox in any state.
  const rest = early?.exitCode === null ? { ...task, run: task.runAfresh } : task;
  let after = early?.exitCode === null ? null : early;
  if (base.exitCode !== null && !after && fitsAgain(time, base)) {
    const seconds = Math.min(limitAfter(base), time.secondsLeft());
    const run = await rest.run(command, seconds);
    // Only a run that had its full time can be said to hang.
    if (run.exitCode !== null || seconds === limitAfter(base)) after = run;
  }
  if (base.exitCode === null || !after) {
    const slow = await runSlowSuite(rest, base, after);
    const [run] = slow.runs;
    const namesNothing = slow.scope.whole && base.runners.length === 0 && slow.counts.passed + slow.counts.failed === 0;
    if (!run || !namesNothing) return named(task, base, { ...slow, baseRanWhole: false });
    return byExitStatus(task, run.before ?? run.after, run.after);
  }

  if (kindOf(base) === "exit-status") return byExitStatus(task, base, after);
  const files = await testFilesOf(task);
  const comparison = await confirmed(task, { command, before: base, after, files });
  const total = Math.max(files.length, new Set(after.cases.flatMap(({ file }) => file ?? [])).size);
  return named(task, base, {
    ...comparison,
    baseRanWhole: true,
    unsettled: [],
    scope: { whole: true, ran: total, affected: total, total },
  });
}

function named(
  { project, command }: SuiteTask,
  base: Baseline,
  measured: Comparison & Pick<NamedSuiteResult, "scope" | "unsettled" | "baseRanWhole">,
): NamedSuiteResult {
  const build = base.builds.find(({ passed }) => !passed);
  const failedBuild = build ? { command: build.command, output: build.output } : null;
  return { kind: "named", project: project.folder, command, failedBuild, retired: [], ...measured };
}

function byExitStatus({ project, command }: SuiteTask, before: Ending, after: Ending): SuiteResult {
  const passed = { before: before.exitCode === 0, after: after.exitCode === 0 };
  const why = after.loadErrors?.find(({ message }) => message === REPORTS_TOO_LARGE)?.message;
  return {
    kind: "exit-status",
    project: project.folder,
    command,
    ...passed,
    output: after.output,
    ...(why && { why }),
  };
}

function unstartable({ project, command }: SuiteTask, { output }: Baseline): SuiteResult {
  const reason = `${code(command)} does not start, so the patch may break something unseen. Set \`environment.test\` in \`.github/fix-me.yml\`.`;
  return { kind: "missing", project: project.folder, reason, output };
}

async function testFilesOf(task: SuiteTask): Promise<string[]> {
  const paths = (await task.testbed.repository.listFiles(task.tree)).map(({ path }) => path);
  return paths.filter((path) => isRunnableTest(path) && isInProject(task, path));
}
