import type { TestRun } from "../core/test-run.js";
import { runTests } from "../ecosystems/runners/run-tests.js";
import { Baselines } from "./baseline.js";
import { type CommandRun, inCleanRoom } from "./clean-room.js";
import { narrowedCommand } from "./narrow.js";
import { projectsOf } from "./projects.js";
import type { Testbed } from "./testbed.js";
import { patchOf } from "./trees.js";

/** Given tests, and the command that runs them. */
export interface GivenTests {
  files: string[];
  command: string;
  seconds: number;
}

/** Runs given tests on a tree as the judge would: with its dependencies, built afresh, in their project's sandbox. */
export async function runOnTree(
  testbed: Testbed,
  wanted: string,
  { files, command, seconds }: GivenTests,
): Promise<TestRun & { builds: CommandRun[] }> {
  const ready = await projectsOf(testbed, wanted, files);
  const [tree, project] = ready.kind === "ready" ? [ready.tree, ready.projects[0]] : [wanted];
  const room = { environment: project?.after ?? testbed.environment, signal: testbed.signal };
  return inCleanRoom(room, await patchOf(testbed, tree), async (sandbox, builds) => ({
    ...(await runTests(sandbox, command, seconds)),
    builds,
  }));
}

/** A command that runs only these test files of a tree. Null where their project's suite cannot be narrowed to them. */
export async function commandFor(
  testbed: Testbed,
  tree: string,
  files: string[],
  baselines = new Baselines(testbed),
): Promise<string | null> {
  if (files.length === 0) return null;
  const [project] = await testbed.environment.projectsFor(files, testbed.signal);
  const suite = await baselines.suite(project?.environment);
  return suite && narrowedCommand(testbed, tree, suite, files);
}
