import { textOf } from "../core/text.js";
import { type Selection, selectTests } from "../ecosystems/runners/select.js";
import type { Testbed } from "./testbed.js";

type Suite = { command: string; runners: string[] };

/** A command that runs only these test files of `tree`, as the suite would. Null when the suite cannot be narrowed. */
export async function narrowedCommand(
  testbed: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  suite: Suite,
  files: string[],
): Promise<string | null> {
  return (await narrowedSuite(testbed, tree, suite, files))?.command ?? null;
}

/** The same command, with the files that it runs. It leaves out those that the whole suite does not run either. */
export async function narrowedSuite(
  { repository, syntax }: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  suite: Suite,
  files: string[],
): Promise<Selection | null> {
  const paths = (await repository.listFiles(tree)).map(({ path }) => path);
  return selectTests(suite, files, {
    paths,
    syntax,
    text: async (path) => textOf(await repository.readFile(tree, path)),
  });
}
