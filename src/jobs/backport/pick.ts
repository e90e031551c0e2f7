import { protection } from "../../agents/prepare/protected.js";
import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import { code } from "../../core/markdown/safe.js";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { CherryPick } from "../../core/ports/repository.js";
import type { QueuedJob } from "../kind.js";
import { startOfMerged } from "../verify/pull-change.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";

/** A merged pull request's whole change, laid on another branch. */
export interface PickedChange extends CherryPick {
  checkout: Checkout;
  /** The commit that the pull request began from. */
  from: string;
}

/** It takes the pull request's own commits as one change, so it does not matter how they were merged. */
export async function pickOnto(
  job: QueuedJob,
  pull: PullRequestState,
  branch: string,
  checkOut: () => Promise<Checkout>,
): Promise<PickedChange> {
  const { forge, lease, config } = job;
  if (!(await forge.fetchBranch(branch)))
    throw new ExplainedError(`There is no branch ${code(branch)}. Correct its name or push it, then comment again.`);
  const checkout = await checkOut();
  const { repository, commit } = checkout;
  const hasHead = await forge.fetchCommit(pull.head, lease.signal);
  const from = hasHead ? await startOfMerged(forge, repository, pull, lease.signal) : null;
  if (!from) throw new ExplainedError("GitHub no longer shows which commits this merged. Cherry-pick them by hand.");

  const picked = await repository.pick(commit, { from, to: pull.head });
  const changed = (await repository.changes(commit, picked.tree)).map(({ path }) => path);
  const forbidden = protection(await protectingWorkflows(config, checkout), [
    ...new Set([...changed, ...picked.conflicts]),
  ]);
  if (forbidden) throw new ExplainedError(`${forbidden} Cherry-pick it by hand.`);
  return { ...picked, checkout, from };
}

/** The files that would conflict if it were picked now. None when it cannot be picked, which its run then explains. */
export async function conflictsAhead(job: QueuedJob, pull: PullRequestState, branch: string): Promise<string[]> {
  try {
    return (await pickOnto(job, pull, branch, () => job.forge.checkout(branch, job.lease.signal))).conflicts;
  } catch (error) {
    rethrowOutage(error);
    if (error instanceof ExplainedError) return [];
    throw error;
  }
}
