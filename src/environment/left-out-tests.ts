import type { TestRun } from "../core/test-run.js";
import type { ReadableTree } from "../ecosystems/runners/invocation.js";
import { selectTests } from "../ecosystems/runners/select.js";
import { isTypeCheck } from "../ecosystems/runners/type-checkers/report.js";

/** A test command, and a run of it on the base. */
export interface TriedCommand {
  command: string;
  run: TestRun;
}

/** Those of `tests` that a command does not run. Some may be only fixtures. */
export async function leftOutBy(
  { command, run }: TriedCommand,
  tests: string[],
  tree: ReadableTree,
): Promise<string[]> {
  const reported = new Set(
    [...run.cases.filter((each) => !isTypeCheck(each)), ...run.loadErrors].map(({ file }) => file),
  );
  const unreported = tests.filter((path) => !reported.has(path));
  // One that was stopped and reported nothing may hang.
  if (run.exitCode !== null || run.cases.length === 0) return unreported;
  // A run that was stopped part of the way does not show what it would have reached, so the command is read.
  const chosen = new Set((await selectTests({ command, runners: run.runners }, tests, tree))?.files ?? tests);
  return unreported.filter((path) => !chosen.has(path));
}

/** `suite` narrowed to those of `files` that load. Null unless a test in them is seen passing. */
export async function commandForRest(
  suite: { command: string; runners: string[] },
  files: string[],
  { tree, run }: { tree: ReadableTree; run(command: string): Promise<TestRun | null> },
): Promise<string | null> {
  const command = files.length > 0 ? (await selectTests(suite, files, tree))?.command : undefined;
  const result = command ? await run(command) : null;
  if (!command || !result) return null;
  // A file that cannot load stops some runners before they run any other.
  const loading = files.filter((path) => !result.loadErrors.some(({ file }) => file === path));
  if (loading.length < files.length) return commandForRest(suite, loading, { tree, run });
  return result.cases.some(({ file, status }) => status === "passed" && files.includes(file ?? "")) ? command : null;
}
