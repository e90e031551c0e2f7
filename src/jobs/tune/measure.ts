import type { Testbed } from "../../agents/context.js";
import { inCleanRoom } from "../../agents/judge/clean-room.js";
import { runTests } from "../../agents/runners/run-tests.js";
import { patchOf } from "../../agents/trees.js";
import type { Repository } from "../../core/ports/repository.js";
import { isRunnableTest, isTestFile } from "../../core/test-files.js";
import type { TestRun } from "../../core/test-run.js";
import { narrowedTo } from "../evaluate/testbed.js";
import type { KeptTests, Skip } from "./task.js";

/** The paths that a fix changed. */
export interface Change {
  merge: string;
  tests: string[];
  code: string[];
  /** Those of its tests that a runner can be pointed at. */
  runnable: string[];
}

const TEST_SECONDS = 600;

/** Null unless it changes both tests and code. */
export async function changeOf(repository: Repository, base: string, merge: string): Promise<Change | null> {
  const changes = await repository.changes(base, merge);
  const paths = changes.map(({ path }) => path);
  const tests = paths.filter(isTestFile);
  const code = paths.filter((path) => !isTestFile(path));
  const runnable = changes.flatMap(({ path, status }) => (status !== "deleted" && isRunnableTest(path) ? [path] : []));
  return tests.length > 0 && code.length > 0 ? { merge, tests, code, runnable } : null;
}

/** Runs the merged tests twice on the merge and twice on the base. A test that wavers is in neither list. */
export async function measureChange(context: Testbed, change: Change): Promise<KeptTests | Skip> {
  const { repository, base, environment } = context;
  const command = (await narrowedTo(context, change.runnable)) ?? environment.test;
  if (command === null) return { reason: "broken-environment", detail: "No test command was found." };
  const after = await runTwice(context, change.merge, command);
  const passing = passedIn(after);
  if (passing.length === 0)
    return { reason: "broken-environment", detail: environment.failedSetup?.output ?? after[0]?.output };

  const testsAlone = await repository.overlay(base, change.merge, change.tests);
  const before = await runTwice(context, testsAlone, command);
  // A test that never reported on the base was in a file that could not be loaded without the fix.
  const unbroken = new Set(
    before.flatMap(({ cases }) => cases.flatMap(({ id, status }) => (status === "failed" ? [] : id))),
  );
  const failToPass = passing.filter((id) => !unbroken.has(id));
  if (failToPass.length === 0) return { reason: "no-failing-test" };

  const passedBefore = new Set(passedIn(before));
  return {
    failToPass,
    passToPass: passing.filter((id) => passedBefore.has(id)),
    command,
    testPatch: await patchOf(context, testsAlone),
    realPatch: await patchOf(context, await repository.overlay(base, change.merge, change.code)),
  };
}

async function runTwice(context: Testbed, wanted: string, command: string): Promise<TestRun[]> {
  const { signal } = context;
  const resolution = await context.environment.withDependencies(wanted, signal);
  const { environment, tree } = resolution.kind === "resolved" ? resolution : { ...context, tree: wanted };
  return inCleanRoom({ environment, signal }, await patchOf(context, tree), async (sandbox) => [
    await runTests(sandbox, command, TEST_SECONDS),
    await runTests(sandbox, command, TEST_SECONDS),
  ]);
}

/** The cases that passed in every run. */
function passedIn(runs: TestRun[]): string[] {
  const [first = [], ...others] = runs.map(({ cases }) =>
    cases.flatMap(({ id, status }) => (status === "passed" ? id : [])),
  );
  const again = others.map((ids) => new Set(ids));
  return first.filter((id) => again.every((ids) => ids.has(id)));
}
