import type { Asks } from "../../agents/roles/follow-up-task.js";
import type { RunCommand } from "../../core/command.js";
import { dataOf } from "../../core/journal/events.js";
import type { PullRequestHistory } from "../../core/journal/result.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import type { IssueJob } from "../run/job.js";

export type FollowUpJob = IssueJob & {
  /** Null when a review or CI started it without one. */
  command: RunCommand | null;
  /** Present for `/fix-me rebase`. */
  rebase?: { squash: boolean };
  forge: Collaboration;
  pull: PullRequestState;
  /** Who asked for it. For a repair, which nobody asks for, whoever last asked for work on the pull request. */
  starter?: string;
};

/** What earlier runs have done on one pull request. */
export interface EarlierRuns {
  /** What the last run that pushed to it recorded. Null if this installation has no such run. */
  latest: PullRequestHistory | null;
  /** Whether a follow-up has changed it since a fix last made it afresh. */
  isRevised: boolean;
  repaired: string[];
  answered: number[];
  unmet: Asks | null;
}

export async function historyOf(run: Pick<HeldRun, "earlier">, pull: number): Promise<EarlierRuns> {
  const results = dataOf(await run.earlier("end"), "end").filter(({ pullRequest }) => pullRequest?.number === pull);
  const records = results.flatMap(({ standing }) => standing ?? []);
  const last = records.at(-1);
  // A reproduction that a follow-up had to drop is tried again, since a later commit may mend it.
  const frozen = records.findLast((record) => record.frozen)?.frozen ?? null;
  return {
    latest: last ? { ...last, frozen } : null,
    isRevised: results.findLast(({ standing }) => standing)?.followUp !== undefined,
    repaired: results.flatMap(({ followUp }) => followUp?.repaired ?? []),
    answered: results.flatMap(({ followUp }) => followUp?.answered ?? []),
    unmet: results.at(-1)?.followUp?.unmet ?? null,
  };
}
