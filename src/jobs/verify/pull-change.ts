import { ExplainedError } from "../../core/errors.js";
import type { ChangeSource } from "../../core/ports/change.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";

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
      // The base branch holds all of a merged change, so that is judged against the base as it was before.
      const isLanded = pull.state === "merged" && (await forge.fetchCommit(pull.baseCommit, signal));
      const commit = isLanded ? pull.baseCommit : latest.commit;
      return { head: pull.head, name: pull.branch, target: { ...latest, commit } };
    },
    hasMoved: async () => (await forge.readPullRequest(pull.number))?.head !== pull.head,
  };
}
