import { textOf } from "../core/text.js";
import type { ReadableTree } from "../ecosystems/runners/invocation.js";
import { runnerNamed } from "../ecosystems/runners/runners.js";
import { type Selection, type SelectOptions, selectTests } from "../ecosystems/runners/select.js";
import type { Testbed } from "./testbed.js";

type Suite = { command: string; runners: string[] };

/** A command that runs only these test files of `tree`, as the suite would. Null when the suite cannot be narrowed. */
export async function narrowedCommand(
  testbed: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  suite: Suite,
  files: string[],
  options?: SelectOptions,
): Promise<string | null> {
  return (await narrowedSuite(testbed, tree, suite, files, options))?.command ?? null;
}

/** The same, but also null when the whole suite is quick and a part of it is likely to take longer. */
export async function quickerCommand(
  testbed: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  suite: Suite & { exitCode: number | null },
  files: string[],
  options?: SelectOptions,
): Promise<string | null> {
  const paths = (await testbed.repository.listFiles(tree)).map(({ path }) => path);
  const rebuilds = suite.runners.some((name) => runnerNamed(name)?.narrowing?.rebuilds?.(paths));
  return rebuilds && suite.exitCode !== null ? null : narrowedCommand(testbed, tree, suite, files, options);
}

/** The narrowed command, with the files that it runs. It leaves out those that the whole suite does not run either. */
export async function narrowedSuite(
  testbed: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  suite: Suite,
  files: string[],
  options?: SelectOptions,
): Promise<Selection | null> {
  return selectTests(suite, files, await readableTree(testbed, tree), options);
}

export async function readableTree(
  { repository, syntax }: Pick<Testbed, "repository" | "syntax">,
  tree: string,
): Promise<ReadableTree> {
  const paths = (await repository.listFiles(tree)).map(({ path }) => path);
  const text = async (path: string): Promise<string> => textOf(await repository.readFile(tree, path));
  return { paths, syntax, text };
}
