import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import type { ShellWord } from "../../core/shell-steps.js";
import { isRunnableTest } from "../test-files.js";
import { choiceOf } from "./chosen-tests.js";
import { type Invocation, type ReadableTree, type Replacement, readCommand } from "./invocation.js";
import { RUNNERS } from "./runners.js";

/** The command with each test file that it names given its new path, or taken out where that is null. */
export async function followMoves(
  command: string,
  moves: Map<string, string | null>,
  tree: ReadableTree,
): Promise<string> {
  function edit({ runner, step, folder, words }: Invocation): Replacement[] {
    if (folder === null) return [];
    const tests = tree.paths.filter(isRunnableTest).map((path) => posix.relative(folder, path));
    const chosen = choiceOf(runner, words, tests).words;
    const newPathOf = ({ value }: ShellWord): string | null | undefined => moves.get(posix.join(folder, value ?? ""));
    const namesCases = words.some(({ value }) => value?.includes("::") ?? true);
    // Given no file at all, a runner would look for every test.
    if (!namesCases && chosen.length > 0 && chosen.every((word) => newPathOf(word) === null))
      return [{ ...step, text: "true" }];
    return chosen.flatMap((word) => {
      const path = newPathOf(word);
      return path === undefined ? [] : { ...word, text: path ? shellWord(posix.relative(folder, path)) : "" };
    });
  }

  const runners = RUNNERS.flatMap(({ narrowing }) => narrowing ?? []);
  const read = await readCommand(command, ".", runners, tree);
  return read?.invocations.some((invocation) => edit(invocation).length > 0) ? read.rewrite(edit) : command;
}
