import type { JournalEvent } from "../../core/journal/events.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import { isSameBranch } from "../../core/run.js";
import { termsIn } from "../run/job.js";
import type { Lease } from "../worker/lease.js";
import { asksOf, isEmpty } from "./asks.js";
import { deservesRepair } from "./ci.js";
import { type FollowUpJob, historyOf } from "./record.js";

/** Whether something on a pull request is worth a run. It calls no model. */
export async function deservesFollowUp(job: FollowUpJob): Promise<boolean> {
  const { run } = job.lease;
  const { trigger } = run;
  if (job.past.length > 0) return true;
  const history = await historyOf(run, job.pull.number);
  if (trigger.kind === "ci") return deservesRepair(job, history, trigger.commit);
  // An answer may have come in a review, which a run has dealt with.
  if (trigger.kind === "pull-comment" && trigger.isAnswer) return !history.answered.includes(trigger.comment.id);
  if (trigger.kind !== "review") return true;
  // An earlier run may have dealt with all that a review says. A command is still answered.
  return job.command !== null || !isEmpty(await asksOf(job, history));
}

/**
 * The pull request that a new run on its issue must build on, because starting afresh would lose work or because it
 * conflicts with its base. Null when the run may replace Fix-Me's one commit.
 */
export async function pullToFollow(
  forge: Collaboration,
  branch: string,
  past: JournalEvent[],
  { run, signal }: Lease,
): Promise<PullRequestState | null> {
  const begun = termsIn(past);
  if (begun) return begun.pull === undefined ? null : forge.readPullRequest(begun.pull);

  const pull = (await forge.openPullRequests()).find((each) => isSameBranch(each.branch, branch));
  if (!pull) return null;
  // One commit may hold a review's changes too, once they have been squashed.
  if ((await historyOf(run, pull.number)).isRevised) return pull;
  const { repository, commit: tip } = await forge.checkout(pull.base, signal);
  const head = await forge.fetchBranch(pull.branch);
  const fork = head && (await repository.mergeBase(head, tip));
  if (!head || !fork) return null;
  const isFirstCommit = (await repository.parentsOf(head)).join() === fork && (await forge.isOwnCommit(head));
  return isFirstCommit && (await repository.merge(head, tip)).conflicts.length === 0 ? null : pull;
}
