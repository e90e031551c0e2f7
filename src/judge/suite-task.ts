import type { TestRun } from "../core/test-run.js";
import type { Baseline, Baselines } from "./baseline.js";
import type { Moves } from "./moved-tests.js";
import type { TestedProject } from "./projects.js";
import type { Testbed } from "./testbed.js";

/** One project's existing tests, to be run on one tree. */
export interface SuiteTask {
  testbed: Testbed;
  baselines: Baselines;
  project: TestedProject;
  /** The command that runs all of them on the tree. */
  command: string;
  tree: string;
  /** The paths in which the tree differs from the base. */
  changed: string[];
  moves: Moves;
  /** The folders of projects inside this one, which run their own tests. */
  inner: string[];
  /** The ids of the reproduction's cases. */
  ownIds: Set<string>;
  /** False when the patch has failed already, so that a slow suite runs only its likeliest tests. */
  mendsReproduction: boolean;
  /** The runners that the reproduction used, for a suite that was stopped before it showed its own. */
  runners: string[];
  /** Runs a command in the sandbox where the tree has been built. */
  run(command: string, seconds: number): Promise<TestRun>;
  /** Runs a command on the tree in a new sandbox. */
  runAfresh(command: string, seconds: number): Promise<TestRun>;
  /** Settles when the checks that run beside the tests have ended. */
  checksEnded: Promise<unknown>;
}

/** A suite that is too slow to run whole for every patch. */
export interface SlowSuite {
  task: SuiteTask;
  /** As much of the whole suite as ran on the base. */
  base: Baseline;
  /** The test files that the patch could affect, likeliest first. */
  affected: string[];
  total: number;
  /** A command for only these files of a tree. */
  narrow(tree: string, files: string[]): Promise<string | null>;
}

/** Whether a file belongs to the task's project. */
export function isInProject({ project, inner }: Pick<SuiteTask, "project" | "inner">, path: string): boolean {
  const isIn = (folder: string): boolean => folder === "." || path.startsWith(`${folder}/`);
  return isIn(project.folder) && !inner.some(isIn);
}
