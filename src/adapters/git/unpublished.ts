import type { Forge } from "../../core/ports/forge.js";
import { gitRepository } from "./repository.js";

export type Publishing = Pick<
  Forge,
  | "wasEditedByOutsider"
  | "branchName"
  | "checkPush"
  | "foreignCommits"
  | "ensureBranch"
  | "ensurePullRequest"
  | "ensureComment"
>;

export const FIX_ME = { name: "Fix-Me", email: "fix-me@localhost" };

/** The writing half of a forge that publishes nothing: the commit stays in the mirror. */
export function unpublished(mirror: () => Promise<string>): Publishing {
  return {
    wasEditedByOutsider: async () => false,
    branchName: async (usual) => usual,
    checkPush: async () => {},
    foreignCommits: async () => [],
    async ensureBranch({ parent, tree, message }) {
      const repository = gitRepository(await mirror());
      return { commit: await repository.commit({ tree, parents: [parent], message, author: FIX_ME }) };
    },
    ensurePullRequest: async () => null,
    ensureComment: async () => {},
  };
}
