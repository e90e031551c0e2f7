import { ExplainedError } from "../../core/errors.js";
import type { ChangeSource } from "../../core/ports/change.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { Repository } from "../../core/ports/repository.js";

export type PullReader = Pick<Collaboration, "checkout" | "fetchCommit" | "readPullRequest">;

/** A pull request's head as it was read, from a fork or not. Nothing is asked of the fork itself. */
export function pullChange(forge: PullReader, pull: PullRequestState): ChangeSource {
  return {
    async fetch(signal) {
      // Its tests can print whatever is checked out, so a private submodule is served only if its author may read it.
      const latest = await forge.checkout(pull.base, signal, pull.own ? undefined : (pull.author ?? "ghost"));
      if (!(await forge.fetchCommit(pull.head, signal))) {
        throw new ExplainedError(
          `The pull request no longer has ${pull.head.slice(0, 7)}, so its branch has moved. Verify it again.`,
        );
      }
      const began = pull.state === "merged" ? await startOfMerged(forge, latest.repository, pull, signal) : null;
      return { head: pull.head, name: pull.branch, target: { ...latest, commit: began ?? latest.commit } };
    },
    hasMoved: async () => (await forge.readPullRequest(pull.number))?.head !== pull.head,
  };
}

/**
 * The commit that a merged pull request began from, however it was merged. Its base now holds all of it, so this goes by
 * the base as it was before. The head must have been fetched.
 */
export async function startOfMerged(
  forge: Pick<PullReader, "fetchCommit">,
  repository: Repository,
  { head, mergeCommit, baseCommit }: PullRequestState,
  signal: AbortSignal,
): Promise<string | null> {
  // A merge that was only a push has no commit of its own.
  const hasOwnCommit = mergeCommit !== null && mergeCommit !== head && (await forge.fetchCommit(mergeCommit, signal));
  const before = hasOwnCommit ? (await repository.parentsOf(mergeCommit)).slice(0, 1) : [];
  for (const commit of [...before, baseCommit]) {
    const fork = (await forge.fetchCommit(commit, signal)) && (await repository.mergeBase(commit, head));
    if (fork && fork !== head) return fork;
  }
  return null;
}
