import type { TestCase, TestRun } from "../../core/test-run.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import { isRunnableTest } from "../../ecosystems/test-files.js";
import { affectedTests } from "../affected/affected.js";
import type { Baseline, Baselines } from "../baseline.js";
import { inCleanRoom } from "../clean-room.js";
import { quickerCommand } from "../narrow.js";
import type { TestedProject } from "../projects.js";
import { referrersOf } from "../references.js";
import { doubtedFiles } from "../settle.js";
import type { Testbed } from "../testbed.js";
import { limitAfter } from "../time.js";
import { patchOf } from "../trees.js";
import type { GuardedChange } from "./changes.js";

/** Some of a project's old tests on the base, and on another tree than the one that is judged. */
export interface OldTestRuns {
  before: TestCase[];
  cases: TestCase[];
}

/** The base's files whose tests these changes could sway; null for all. `reported` are those that hold cases. */
export async function filesConcerned(
  testbed: Testbed,
  tree: string,
  changes: GuardedChange[],
  reported: Set<string>,
): Promise<string[] | null> {
  const { repository, base } = testbed;
  if (changes.some(({ reachesAll, by }) => reachesAll && by === "fixer")) return null;
  const isTest = (path: string): boolean => reported.has(path) || isRunnableTest(path);
  const files = changes.filter(({ path, withOldTests }) => withOldTests || isTest(path)).map(({ path }) => path);
  const support = changes.filter(({ path }) => !files.includes(path));

  // One test file can build on another's classes.
  const builtOn = changes.filter(({ path, isListed }) => isListed && isRunnableTest(path)).map(({ path }) => path);
  if (builtOn.length > 0) files.push(...[...(await referrersOf(repository, base, builtOn, isTest)).values()].flat());
  if (support.length > 0) {
    const paths = support.map(({ path }) => path);
    const { files: users, all } = await affectedTests(testbed, await repository.overlay(base, tree, paths));
    if (users.length === 0 && support.some(({ isListed }) => isListed)) return null;
    const ranked = new Set(all);
    files.push(...users.map(({ path }) => path), ...[...reported].filter((path) => !ranked.has(path)));
  }
  const old = new Set((await repository.listFiles(base)).map(({ path }) => path));
  return [...new Set(files)].filter((path) => old.has(path));
}

/** Runs these files' tests on a tree, or the whole suite if it cannot be narrowed. Null when there is no time for it. */
export async function tryTree(
  testbed: Testbed,
  baselines: Baselines,
  { project, tree, files, isFixed }: { project: TestedProject; tree: string; files: string[] | null; isFixed: boolean },
): Promise<OldTestRuns | null> {
  const { repository, time, signal } = testbed;
  const present = new Set((await repository.listFiles(tree)).map(({ path }) => path));
  const wanted = files?.filter((path) => present.has(path)) ?? null;
  if (wanted?.length === 0) return { before: [], cases: [] };
  const before = await onBase(testbed, baselines, project, wanted);
  if (!before || before.exitCode === null || time.secondsLeft() < 1) return null;

  const seconds = Math.min(limitAfter(before), time.secondsLeft());
  const room = { environment: isFixed ? project.after : project.before, signal };
  const run = await inCleanRoom(room, await patchOf(testbed, tree), (sandbox) =>
    runTests(sandbox, before.command, seconds),
  );
  if (run.exitCode === null && seconds < limitAfter(before)) return null;
  // Without the fix, a file that cannot load does not show which of its cases expect something new.
  return { before: before.cases, cases: isFixed ? [...run.cases, ...cutShort(before, run)] : run.cases };
}

/** A narrowed command is trusted only if the base's tests do the same under it as in the whole suite. */
async function onBase(
  testbed: Testbed,
  baselines: Baselines,
  { before: environment }: TestedProject,
  files: string[] | null,
): Promise<Baseline | null> {
  const whole = await baselines.suite(environment);
  if (!whole) return null;
  const run = (command: string): Promise<Baseline> =>
    baselines.part(environment, command, Math.max(1, testbed.time.secondsLeft() / 2));
  const narrowed = files && (await quickerCommand(testbed, testbed.base, whole, files));
  const part = narrowed ? await run(narrowed) : null;
  // A file can hold tests of two kinds, as Rust's do, and a narrowed command may run only one.
  const casesIn = ({ cases }: TestRun): number => cases.filter(({ file }) => file && files?.includes(file)).length;
  if (part && files && casesIn(part) >= casesIn(whole) && doubtedFiles(whole, part, files)?.length === 0) return part;
  return whole.exitCode === null ? run(whole.command) : whole;
}

/** The cases that never reported because their file no longer loads, or the run broke off. They have failed. */
function cutShort(before: TestRun, run: TestRun): TestCase[] {
  const unloadable = new Set(before.loadErrors.map(({ file }) => file));
  const error = run.loadErrors.find(({ file }) => !unloadable.has(file));
  if (!error && run.finished) return [];
  const reported = new Set(run.cases.map(({ id }) => id));
  return before.cases
    .filter(({ id, status }) => status === "passed" && !reported.has(id))
    .map((each) => ({ ...each, status: "failed", message: error?.message ?? run.output }));
}
