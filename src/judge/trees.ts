import { ExplainedError } from "../core/errors.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Patch } from "../core/report.js";
import { shellWord } from "../core/shell.js";
import type { Testbed } from "./testbed.js";

type Base = Pick<Testbed, "repository" | "base">;

export async function patchOf({ repository, base }: Base, tree: string): Promise<Patch> {
  return Buffer.from(await repository.diff(base, tree)).toString("base64");
}

/** For a patch that the host made, which must apply. */
export async function treeOf({ repository, base }: Base, patch: Patch): Promise<string> {
  const applied = await repository.apply(base, Buffer.from(patch, "base64"));
  if (applied.kind === "refused") throw new Error(`A recorded patch no longer applies: ${applied.reason}`);
  return applied.tree;
}

const COMMIT = 'git -c user.name=Fix-Me -c user.email=fix-me@localhost commit-tree -p HEAD -m "The pull request"';

/** A fresh sandbox that holds the base with the patch applied: as changes in the work tree, or as one commit. */
export async function openPatched(
  { environment, signal }: Pick<Testbed, "environment" | "signal">,
  patch: Patch,
  as: "changes" | "commit" = "changes",
): Promise<Sandbox> {
  const sandbox = await environment.open(signal);
  if (!patch) return sandbox;
  try {
    const file = `${sandbox.tmp}/fix-me.patch`;
    await sandbox.writeFile(file, Buffer.from(patch, "base64"));
    // The index takes the patch first, so that a file left by set-up is overwritten and cannot stand in its way.
    const apply = `git apply --cached --whitespace=nowarn ${shellWord(file)} && rm ${shellWord(file)}`;
    const checkOut = "git diff --cached --name-only --no-renames -z --diff-filter=d | git checkout-index -f -z --stdin";
    const remove = "git diff --cached --name-only --no-renames -z --diff-filter=D | xargs -0 rm -f --";
    const settle =
      as === "commit" ? `git update-ref HEAD "$(${COMMIT} "$(git write-tree)")"` : "git read-tree --reset HEAD";
    // New attributes bear on files that the patch leaves alone. Submodules are folders, which `rm` refuses.
    const again = "git ls-files -z | xargs -0 rm -f -- 2>/dev/null; git checkout-index -f -a";
    const renew = `if ! git diff --cached --quiet -- ':(glob)**/.gitattributes'; then ${again}; fi`;
    const { exitCode, output } = await sandbox.run([apply, remove, checkOut, renew, settle].join(" && "), {
      timeoutSeconds: 120,
    });
    if (exitCode !== 0) throw new ExplainedError("A patch could not be applied in a clean sandbox.", { output });
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
