import { evidenceOf } from "../../core/evidence.js";
import type { JournalEvent } from "../../core/journal/events.js";
import { dataOf } from "../../core/journal/events.js";
import type { PullRequestHistory, RunResult } from "../../core/journal/result.js";
import { spendOf } from "../../core/ledger.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { standingChangeOf, type Verdict } from "../../core/verdict.js";
import type { Job } from "../run/job.js";
import type { ModelServices, RunServices } from "../run/services.js";
import { type Conclusion, type FixState, STATUS_KEY } from "../run/state.js";
import { renderComment, renderOpened } from "./comment.js";
import { renderCost } from "./cost.js";
import { renderPullRequest } from "./pull-request.js";

/** Undefined for a run that has not ended. */
export function resultIn(events: JournalEvent[]): RunResult | undefined {
  return dataOf(events, "end")[0];
}

/** What a bill needs to know of the installation. A job that calls no model may have none. */
export type BillServices = Pick<RunServices, "replayed"> & Partial<Pick<ModelServices, "model">>;

/** The result of a run that only reports, with its bill. A kind spreads it and adds what else it has. */
export async function reportOnly(
  services: BillServices,
  job: Job,
  outcome: RunResult["outcome"],
  report: string,
): Promise<RunResult> {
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

export function pullRequestRecordOf(
  { issue, report, reproduction, base }: FixState,
  verdict: Verdict,
  revised = false,
): PullRequestHistory {
  const frozen = reproduction && base && { reproduction, base: base.commit, revised };
  return { issue, report, frozen, verified: verdict.result === "fixed", change: standingChangeOf(verdict) };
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
    ...(conclusion.outcome === "error" && { cause: conclusion.message }),
    attempts: state.attempts.length,
    chosenAttempt: state.best?.number ?? null,
    failedIntentions,
    spend,
    cost,
    patch,
    reproduced: state.reproduction !== null,
    // A patch that is handed over as a file was committed only in Fix-Me's own copy.
    ...(state.head && !("attempt" in conclusion && !conclusion.pullRequest) && { commit: state.head }),
    ...(measurements && { evidence: evidenceOf(measurements, state.best?.verdict.evidence) }),
    ...(state.best?.challenge && { challenge: state.best.challenge }),
  };

  if (!("attempt" in conclusion)) {
    const comments = [{ key: STATUS_KEY, body: renderComment(state, conclusion, cost) }];
    const handed = conclusion.outcome === "reproduced" && {
      patch: conclusion.reproduction.patch,
      rivals: conclusion.rivals,
    };
    const mended = conclusion.outcome === "not_reproduced" && { alreadyFixed: conclusion.alreadyFixed };
    return {
      ...result,
      ...handed,
      ...mended,
      report: renderComment(state, conclusion, null),
      pullRequest: null,
      comments,
    };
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
  const wording = { title, summary: attempt.summary ?? "" };
  const standing = pullRequest ? { ...pullRequestRecordOf(state, attempt.verdict), wording, starter } : undefined;
  return { ...result, report, pullRequest, standing, comments };
}
