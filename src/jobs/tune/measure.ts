import type { Repository } from "../../core/ports/repository.js";
import type { TestRun } from "../../core/test-run.js";
import { isRunnableTest, isTestFile } from "../../ecosystems/test-files.js";
import { steadyTransitions, withStatus } from "../../judge/compare.js";
import { commandFor, runOnTree } from "../../judge/run-tree.js";
import type { Testbed } from "../../judge/testbed.js";
import { patchOf } from "../../judge/trees.js";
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

/** Runs the merged tests twice on the merge and twice on the base. A flaky test is in neither list. */
export async function measureChange(context: Testbed, change: Change): Promise<KeptTests | Skip> {
  const { repository, base, environment } = context;
  const command = (await commandFor(context, change.merge, change.runnable)) ?? environment.test;
  if (command === null) return { reason: "broken-environment", detail: "No test command was found." };
  const tests = { files: change.tests, command, seconds: TEST_SECONDS };
  const runTwice = async (tree: string): Promise<TestRun[]> => [
    await runOnTree(context, tree, tests),
    await runOnTree(context, tree, tests),
  ];
  const after = await runTwice(change.merge);
  if (after.some((run) => withStatus(run, "passed").length === 0))
    return { reason: "broken-environment", detail: environment.failedSetup?.output ?? after[0]?.output };

  const testsAlone = await repository.overlay(base, change.merge, change.tests);
  const lists = steadyTransitions(await runTwice(testsAlone), after);
  if (lists.failToPass.length === 0) return { reason: "no-failing-test" };
  return {
    ...lists,
    command,
    testPatch: await patchOf(context, testsAlone),
    realPatch: await patchOf(context, await repository.overlay(base, change.merge, change.code)),
  };
}
