import type { JournalEvent } from "../../core/journal.js";
import { type Spend, spendOf } from "../../core/ledger.js";
import { paragraphs } from "../../core/markdown/layout.js";
import type { Forge, PullRequest } from "../../core/ports/forge.js";
import type { Patch } from "../../core/report.js";
import type { Cap, Outcome } from "../../core/run.js";
import type { Job } from "../resolve.js";
import type { Conclusion, Story } from "../story.js";
import { renderComment, renderOpened } from "./comment.js";
import { renderCost } from "./cost.js";
import { renderPullRequest } from "./pull-request.js";
import { STATUS_KEY } from "./status.js";

/** The data of a journal's `end` event. */
export interface RunResult {
  outcome: Outcome;
  /** The limit that ended it. */
  cap: Cap | null;
  attempts: number;
  /** The number of the attempt that is, or would have been, published. */
  chosenAttempt: number | null;
  /** For a later run on the issue not to repeat. */
  failedIntentions: string[];
  spend: Spend;
  /** All that the pull request or the comment says. */
  report: string;
  cost: string;
  /** A patch that passed the judge, also when it could not be delivered. */
  patch: Patch | null;
  pullRequest: PullRequest | null;
  /** The cost comment on the pull request, if there is one, and the last word on the issue. */
  comments: Parameters<Forge["ensureComment"]>[0][];
}

/** Undefined for a run that has not ended. */
export function resultIn(events: JournalEvent[]): RunResult | undefined {
  return events.find(({ kind }) => kind === "end")?.data as RunResult | undefined;
}

/** How the run ended and what it cost, as data and in words. */
export async function writeUp(
  { lease, config, tuned }: Job,
  story: Story,
  conclusion: Conclusion,
  replayed: boolean,
): Promise<RunResult> {
  const statement = await lease.run.statement();
  const spend = spendOf(statement.entries);
  const cost = renderCost({ statement, config, tuned, workedMs: lease.workedMs, replayed });
  const patch = story.best && story.best.verdict.result !== "failed" ? story.best.verdict.patch : null;
  // An attempt that a cap cut short has not shown its intention to be wrong.
  const failedIntentions = story.attempts.flatMap(
    ({ intention, verdict, stopped }) => (verdict.result === "failed" && stopped?.kind !== "capped" && intention) || [],
  );
  const result = {
    outcome: conclusion.outcome,
    cap: "cap" in conclusion ? conclusion.cap : null,
    attempts: story.attempts.length,
    chosenAttempt: story.best?.number ?? null,
    failedIntentions,
    spend,
    cost,
    patch,
  };

  if (!("attempt" in conclusion)) {
    const comments = [{ key: STATUS_KEY, body: renderComment(story, conclusion, cost) }];
    return { ...result, report: renderComment(story, conclusion, null), pullRequest: null, comments };
  }
  const { attempt, title, pullRequest } = conclusion;
  const comments = pullRequest
    ? [
        { key: "cost", body: cost, on: pullRequest },
        { key: STATUS_KEY, body: renderOpened(attempt.verdict, pullRequest, spend) },
      ]
    : [];
  const body = renderPullRequest(story, attempt, pullRequest && story.branch);
  return { ...result, report: paragraphs(`# ${title.replaceAll("<", "&lt;")}`, body), pullRequest, comments };
}
