import type { ArchiveReads } from "../../../core/ports/archive.js";
import type { CollaborationReads } from "../../../core/ports/collaboration.js";
import type { Forge, ForgeReads } from "../../../core/ports/forge.js";
import type { Secrets } from "../../../core/secrets.js";
import { withholdingPatches } from "./withhold.js";

/** The compiler keeps this in step with the ports. A method that is not here is a write, whatever it is called. */
const READS: Record<keyof (ForgeReads & CollaborationReads & ArchiveReads), true> = {
  branchName: true,
  checkPush: true,
  checkout: true,
  closedSince: true,
  commitsBetween: true,
  defaultBranch: true,
  stateBeforeFix: true,
  fetchBranch: true,
  fetchCommit: true,
  foreignCommits: true,
  forgeAt: true,
  heldCommits: true,
  isOpen: true,
  isOwnCommit: true,
  mayWrite: true,
  openIssues: true,
  openPullRequests: true,
  proposedConfig: true,
  pullRequestsClaiming: true,
  pushedAt: true,
  readAttachment: true,
  readCheck: true,
  readCi: true,
  readConfigFiles: true,
  readDiscussion: true,
  readIssue: true,
  readJobLog: true,
  readLinked: true,
  readPullRequest: true,
  readReview: true,
  readThreads: true,
  readWorkflowRuns: true,
  solvedIssues: true,
  wasEditedByOutsider: true,
};

const IS_GUARDED = Symbol("guarded");

/** Jobs take only ports of this type, so one that has not been through `guarded` does not compile. */
export type Guarded<Port> = Port & { [IS_GUARDED]: true };

/** Nor does guarding a port twice. */
type Unguarded = { [IS_GUARDED]?: never };

export interface Guards {
  secrets: Secrets;
  /** Throws once another worker has taken the run over. Nobody takes over a run at the command line. */
  lease?: { renew(): Promise<unknown> };
}

/** The same port. Before each write it proves the lease, and hides secrets in all that is to be written. */
export function guarded<Port extends object>(port: Port & Unguarded, guards: Guards): Guarded<Port> {
  const { secrets, lease } = guards;
  const writes = Object.entries(port).flatMap(([name, member]: [string, unknown]) => {
    if (typeof member !== "function" || Object.hasOwn(READS, name)) return [];
    const write = async (...args: unknown[]): Promise<unknown> => {
      await lease?.renew();
      const hidden = args.map((arg) => arg && secrets.hideIn(arg));
      return member.apply(port, hidden);
    };
    return [[name, write]];
  });
  return { ...port, ...Object.fromEntries(writes), [IS_GUARDED]: true };
}

/** A guarded forge whose checkouts also refuse to make a patch that holds a secret. */
export function guardedForge<Port extends Forge>(forge: Port & Unguarded, guards: Guards): Guarded<Port> {
  return {
    ...guarded<Port>(forge, guards),
    checkout: async (...args) => withholdingPatches(await forge.checkout(...args), guards.secrets),
  };
}
