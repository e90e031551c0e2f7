import { posix } from "node:path";
import { code } from "../../core/markdown/safe.js";
import { type FileChange, SUBMODULE_MODE } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";
import type { Finding } from "../../core/verdict.js";
import { isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import { testFilesAmong } from "../../judge/test-files.js";
import type { Testbed } from "../../judge/testbed.js";

type Source = Pick<Testbed, "repository" | "base">;

/** Why a patch cannot be a fix, or null. `changes` are without the reproduction. */
export async function emptiness(
  source: Source,
  tree: string,
  changes: FileChange[],
  reproduced: boolean,
): Promise<Finding | null> {
  if (changes.length === 0) return { text: "The patch changes nothing but the reproduction, or nothing at all." };
  if (!reproduced) return null;
  const paths = changes.map(({ path }) => path).filter((path) => !isRunnerSettings(path));
  if (!paths.every(isTestFile) || (await testFilesAmong(source, tree, paths, [])).size < paths.length) return null;
  return { text: "The patch changes only tests and their settings, so it mends nothing." };
}

/** A change that cannot be delivered safely: a submodule's commit, or a link that leads out of the repository. */
export async function unsafeEntry(
  { repository }: Source,
  tree: string,
  changes: FileChange[],
): Promise<Finding | null> {
  for (const { path, status, mode } of changes) {
    if (mode === SUBMODULE_MODE) return { text: `${code(path)} is a submodule, which a patch may not change.` };
    if (mode !== "120000" || status === "deleted") continue;
    const target = textOf(await repository.readFile(tree, path));
    const outside = posix.isAbsolute(target) || /^(\.\.|\.git)(\/|$)/.test(posix.join(posix.dirname(path), target));
    if (outside) return { text: `${code(path)} is a link that leads out of the repository.` };
  }
  return null;
}
