import type { Frozen } from "../../agents/judging/revision.js";
import { type Evidence, evidenceOf } from "../../core/evidence.js";
import type { Issue } from "../../core/issue.js";
import type { JournalEvent } from "../../core/journal.js";
import { type Spend, spendOf } from "../../core/ledger.js";
import { paragraphs } from "../../core/markdown/layout.js";
import type { Forge, PullRequest } from "../../core/ports/forge.js";
import type { Patch, Report } from "../../core/report.js";
import type { Cap, Outcome } from "../../core/run.js";
import type { Verdict } from "../../core/verdict.js";
import type { Job } from "../run/job.js";
import type { ModelServices, RunServices } from "../run/services.js";
import { type Conclusion, type FixState, STATUS_KEY } from "../run/state.js";
import { renderComment, renderOpened } from "./comment.js";
import { renderCost } from "./cost.js";
import { renderPullRequest } from "./pull-request.js";

/** What a follow-up needs to know of a pull request. It is kept in `end` events, which outlive their journals. */
export interface PullRequestHistory {
  /** As the maintainer who asked for the fix saw it. */
  issue: Issue;
  report: Report | null;
  frozen: Frozen | null;
  verified: boolean;
  /** Who asked for the work. */
  starter?: string;
}

/** The data of a journal's `end` event. */
export interface RunResult<Ending = Outcome> {
  outcome: Ending;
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
  /** Present when a patch was tested. */
  evidence?: Evidence;
  pullRequest: PullRequest | null;
  /** Present when the run opened or updated a pull request. */
  standing?: PullRequestHistory;
  /** The cost comment on the pull request, if there is one, and the last word on the issue. */
  comments: Parameters<Forge["ensureComment"]>[0][];
}

/** Undefined for a run that has not ended. */
export function resultIn(events: JournalEvent[]): RunResult | undefined {
  return events.find(({ kind }) => kind === "end")?.data as RunResult | undefined;
}

/** What a bill needs to know of the installation. A job that calls no model may have none. */
export type BillServices = Pick<RunServices, "replayed"> & Partial<Pick<ModelServices, "model">>;

/** The result of a run that only reports, with its bill. A kind spreads it and adds what else it has. */
export async function reportOnly<Ending>(
  services: BillServices,
  job: Job,
  outcome: Ending,
  report: string,
): Promise<RunResult<Ending>> {
  const unused = { cap: null, attempts: 0, chosenAttempt: null, failedIntentions: [], patch: null, pullRequest: null };
  return { ...unused, ...(await billOf(services, job)), outcome, report, comments: [] };
}

/** What a run cost, as data and in words. */
export async function billOf(
  { replayed, model }: BillServices,
  { lease, config, tuned }: Job,
  { followUp = false, wasCapped = false } = {},
): Promise<Pick<RunResult, "spend" | "cost">> {
  const statement = await lease.run.statement();
  const cost = renderCost({
    statement,
    config,
    tuned,
    workedMs: lease.workedMs,
    replayed,
    followUp,
    wasCapped,
    priceIsEstimate: model?.priceIsEstimate,
  });
  return { spend: spendOf(statement.entries), cost };
}

export function standingOf(
  { issue, report, reproduction, base }: FixState,
  { result }: Verdict,
  revised = false,
): PullRequestHistory {
  const frozen = reproduction && base && { reproduction, base: base.commit, revised };
  return { issue, report, frozen, verified: result === "fixed" };
}

/** How the run ended and what it cost, as data and in words. */
export async function writeUp(
  services: BillServices,
  job: Job,
  state: FixState,
  conclusion: Conclusion,
): Promise<RunResult> {
  const { spend, cost } = await billOf(services, job, { wasCapped: "cap" in conclusion });
  const patch = state.best && state.best.verdict.result !== "failed" ? state.best.verdict.patch : null;
  // An attempt that a cap cut short has not shown its intention to be wrong.
  const failedIntentions = state.attempts.flatMap(
    ({ intention, verdict, stopped }) => (verdict.result === "failed" && stopped?.kind !== "capped" && intention) || [],
  );
  const measurements = state.best?.verdict.measurements;
  const result = {
    outcome: conclusion.outcome,
    cap: "cap" in conclusion ? conclusion.cap : null,
    attempts: state.attempts.length,
    chosenAttempt: state.best?.number ?? null,
    failedIntentions,
    spend,
    cost,
    patch,
    ...(measurements && { evidence: evidenceOf(measurements, state.best?.verdict.evidence) }),
  };

  if (!("attempt" in conclusion)) {
    const comments = [{ key: STATUS_KEY, body: renderComment(state, conclusion, cost) }];
    return { ...result, report: renderComment(state, conclusion, null), pullRequest: null, comments };
  }
  const { attempt, title, pullRequest } = conclusion;
  const comments = pullRequest
    ? [
        { key: "cost", body: cost, on: pullRequest },
        { key: STATUS_KEY, body: renderOpened(state, attempt.verdict, pullRequest, spend) },
      ]
    : [];
  // A patch that is handed over as a file is in no commit that its reader has.
  const body = renderPullRequest(pullRequest ? state : { ...state, head: null }, attempt, pullRequest && state.branch);
  const report = paragraphs(`# ${title.replaceAll("<", "&lt;")}`, body);
  const { trigger } = job.lease.run;
  const starter = "sender" in trigger ? trigger.sender : undefined;
  const standing = pullRequest ? { ...standingOf(state, attempt.verdict), starter } : undefined;
  return { ...result, report, pullRequest, standing, comments };
}
