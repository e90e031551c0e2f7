import type { Comparison, NamedSuiteResult } from "../core/measurements.js";
import type { TestRun } from "../core/test-run.js";
import { affectedTests } from "./affected/affected.js";
import type { Baseline } from "./baseline.js";
import { isWorse, joined } from "./compare.js";
import { narrowedCommand, narrowedSuite } from "./narrow.js";
import { type Settled, settle } from "./settle.js";
import { isInProject, type SlowSuite, type SuiteTask } from "./suite-task.js";

type Measured = Comparison & Pick<NamedSuiteResult, "scope" | "unsettled">;

/** What has run so far. */
interface Progress {
  parts: Settled[];
  ran: Set<string>;
  /** Some files can be vouched for only by the suite's own command. */
  needsWhole: boolean;
}

const FIRST_BATCH = 4;
const LEAST_SECONDS = 1;

/**
 * Runs the tests that the patch could affect, likeliest first, for as long as the run has time. `wholeRun` is a run
 * of the whole suite with the patch, if one has happened to end in time.
 */
export async function runSlowSuite(task: SuiteTask, base: Baseline, wholeRun: TestRun | null): Promise<Measured> {
  const suite = await slowSuiteOf(task, base);
  if (wholeRun) return resultOf(suite, [await settle(suite, task.command, wholeRun, null)], null);

  const isWholeFirst = task.mendsReproduction && prefersWhole(suite);
  const first = isWholeFirst ? await runWhole(suite, task.run, 2 / 3) : null;
  if (first) return resultOf(suite, [first], null);

  // A run that was stopped may have left its sandbox in any state.
  const progress = await runBatches(suite, isWholeFirst ? task.runAfresh : task.run);
  const isOpen = task.mendsReproduction && !isWholeFirst && !progress.parts.some(isWorse);
  const last = isOpen && progress.needsWhole ? await runWhole(suite, task.runAfresh, 1) : null;
  return last ? resultOf(suite, [last], null) : resultOf(suite, progress.parts, progress.ran);
}

async function slowSuiteOf(task: SuiteTask, base: Baseline): Promise<SlowSuite> {
  const { testbed, command } = task;
  const { files, all } = await affectedTests(testbed, task.tree);
  const present = new Set((await testbed.repository.listFiles(task.tree)).map(({ path }) => path));
  const suite = { command, runners: base.runners.length > 0 ? base.runners : task.runners };
  const own = all.filter((path) => isInProject(task, path));
  // The suite's command may leave some of the project's test files to another command.
  const listed = new Set((await narrowedSuite(testbed, task.tree, suite, own))?.files ?? own);
  // A file that holds tests and is in no ranking cannot be ruled out.
  const unlisted = [...filesIn(base)].filter((path) => present.has(path) && !listed.has(path));
  return {
    task,
    base,
    affected: [...files.map(({ path }) => path).filter((path) => listed.has(path)), ...unlisted],
    total: listed.size + unlisted.length,
    narrow: (tree, paths) => narrowedCommand(testbed, tree, suite, paths),
  };
}

function filesIn({ cases }: TestRun): Set<string> {
  return new Set(cases.flatMap(({ file }) => file ?? []));
}

/** The suite's own command leaves nothing out, so it is used when most tests are affected and it is likely to fit. */
function prefersWhole({ task, base, affected, total }: SlowSuite): boolean {
  const seconds = ((base.ms / 1000) * total) / filesIn(base).size;
  return 2 * affected.length > total && 2 * seconds < task.testbed.time.secondsLeft();
}

/** Null when it does not end within this share of the time left. */
async function runWhole(suite: SlowSuite, run: SuiteTask["run"], share: number): Promise<Settled | null> {
  const { task } = suite;
  const seconds = task.testbed.time.secondsLeft() * share;
  if (seconds < LEAST_SECONDS) return null;
  const after = await run(task.command, seconds);
  return after.exitCode === null ? null : settle(suite, task.command, after, null);
}

/** Each batch is up to twice the last, and leaves half of the time for what may follow it. */
async function runBatches(suite: SlowSuite, firstRun: SuiteTask["run"]): Promise<Progress> {
  const { task, base } = suite;
  const { time } = task.testbed;
  const progress: Progress = { parts: [], ran: new Set(), needsWhole: suite.total === 0 };
  const fitting = (most: number, msEach: number): number =>
    Math.max(1, Math.min(most, Math.floor((1000 * time.secondsLeft()) / 3 / Math.max(1, msEach))));
  let waiting = suite.affected;
  let size = fitting(FIRST_BATCH, base.ms / Math.max(1, filesIn(base).size));
  let run = firstRun;
  while (waiting.length > 0) {
    const files = waiting.slice(0, size);
    const command = await suite.narrow(task.tree, files);
    if (command === null) return { ...progress, needsWhole: true };
    const seconds = time.secondsLeft() / (files.length < waiting.length ? 2 : 1);
    if (seconds < LEAST_SECONDS) break;

    const after = await run(command, seconds);
    if (after.exitCode === null) {
      if (!task.mendsReproduction) break;
      // One slow file must not keep the others from running.
      if (files.length === 1) waiting = waiting.slice(1);
      [size, run] = [1, task.runAfresh];
      continue;
    }
    const settled = await settle(suite, command, after, files);
    progress.parts.push(settled);
    progress.needsWhole ||= settled.distrusts !== "nothing";
    if (settled.distrusts === "command") break;
    // Some runners take a whole package, and so run more files than they were asked for.
    const done = new Set([...files, ...filesIn(after)]);
    for (const path of done) if (!settled.unsettledFiles.includes(path)) progress.ran.add(path);
    if (isWorse(settled) || !task.mendsReproduction) break;

    waiting = waiting.filter((path) => !done.has(path));
    size = fitting(2 * files.length, after.ms / files.length);
  }
  return progress;
}

/** `ran` is null after a run of the whole suite. */
function resultOf({ affected, total }: SlowSuite, parts: Settled[], ran: Set<string> | null): Measured {
  const unsettled = parts.flatMap((part) => part.unsettled);
  const open = new Set(parts.flatMap(({ unsettledFiles }) => unsettledFiles));
  // Commands that all pass and name no test have shown nothing.
  const hasCases = parts.some((part) => part.hasCases);
  const done = affected.filter((path) => hasCases && (ran?.has(path) ?? true) && !open.has(path));
  const scope =
    ran === null && open.size + unsettled.length === 0
      ? { whole: true, ran: total, affected: total, total }
      : { whole: false, ran: done.length, affected: new Set([...affected, ...open]).size, total };
  return { ...joined(parts), scope, unsettled };
}
