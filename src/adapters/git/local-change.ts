import { ExplainedError } from "../../core/errors.js";
import type { ChangeSource } from "../../core/ports/change.js";
import { commitOf, git, orNull } from "./command.js";
import { defaultBase, type NamedCommit } from "./default-base.js";
import { copyCommit, type LocalSource, localSubmodule, mirrorOf } from "./local-source.js";
import { gitRepository } from "./repository.js";
import { FIX_ME } from "./unpublished.js";
import { storeWorkTree } from "./work-tree.js";

export interface LocalChangeOptions {
  dataDir: string;
  base?: string;
  /** Without it, the change is the work tree. */
  head?: string;
  /** The branch that the settings name, which counts among the main branches unless a base is given. */
  preferred: string | null;
  /** Says which untracked paths are no part of the change. */
  isLeftOut(path: string): boolean;
}

/** A change in a folder, which is only read. */
export async function localChange(source: LocalSource, options: LocalChangeOptions): Promise<ChangeSource> {
  const { dataDir, preferred, isLeftOut } = options;
  const { dir } = source;
  const mirror = await mirrorOf(source, dataDir);
  const repository = gitRepository(mirror);
  const isWorkTree = options.head === undefined && (await git(dir, ["rev-parse", "--is-inside-work-tree"])) === "true";
  const current = (await git(dir, ["symbolic-ref", "--short", "HEAD"]).catch(orNull)) ?? "HEAD";
  const tip =
    options.head === undefined ? { name: current, commit: source.head } : await named(source, "--head", options.head);
  const given = options.base === undefined ? null : await named(source, "--base", options.base);

  async function treeNow(): Promise<string | null> {
    if (isWorkTree) return storeWorkTree(source, mirror, isLeftOut);
    return git(dir, ["rev-parse", "--verify", "--end-of-options", `${options.head ?? "HEAD"}^{tree}`]).catch(orNull);
  }
  let fetched: string | null = null;

  return {
    async fetch(signal) {
      await copyCommit(source, mirror, tip.commit, signal);
      const committed = await repository.treeOf(tip.commit);
      const tree = (isWorkTree && (await treeNow())) || committed;
      fetched = tree;
      const isDirty = tree !== committed;
      const base = given ?? (await defaultBase(source, { head: tip, isDirty, preferred }));
      if (!base) {
        throw new ExplainedError(
          `There is no change to verify: ${tip.name} has nothing that the main branch lacks. ` +
            `Name what to compare it with, such as --base ${options.head ?? "HEAD"}~1 for its last commit.`,
        );
      }
      await copyCommit(source, mirror, base.commit, signal);
      const uncommitted = { tree, parents: [tip.commit], message: "The work tree", author: FIX_ME };
      return {
        head: isDirty ? await repository.commit(uncommitted) : tip.commit,
        name: isDirty ? null : tip.name,
        target: {
          repository,
          commit: base.commit,
          branch: base.name,
          trustedCommit: base.commit,
          submodule: (_url, wanted) => localSubmodule(source, wanted, dataDir, signal),
        },
      };
    },
    hasMoved: async () => (await treeNow().catch(() => null)) !== fetched,
  };
}

/** A branch that was cloned and never checked out goes by its own name too. */
async function named({ dir }: LocalSource, option: string, name: string): Promise<NamedCommit> {
  const commit = (await commitOf(dir, name)) ?? (await commitOf(dir, `refs/remotes/origin/${name}`));
  if (commit) return { name, commit };
  throw new ExplainedError(
    `${dir} has no branch, tag or commit "${name}". Correct ${option}, or fetch it first with "git fetch".`,
  );
}
