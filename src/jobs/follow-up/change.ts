import { brief } from "../../agents/briefing/briefing.js";
import { type Judged, judgeRevision, type RevisionBase } from "../../agents/judging/revision.js";
import type { JudgingContext, RunContext } from "../../agents/loop/context.js";
import { revise } from "../../agents/roles/follow-up.js";
import type { Asks } from "../../agents/roles/follow-up-task.js";
import type { Stop } from "../../core/attempt.js";
import { inHouseStyle } from "../../core/conventions.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { Baselines } from "../../judge/baseline.js";
import { commitMessage, trailersOf } from "../publish/commit.js";
import { isHeldFor } from "../publish/hold.js";
import type { Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { FixState } from "../run/state.js";
import { discussionOf, isEmpty } from "./asks.js";
import { failureLogs } from "./ci.js";
import type { EarlierRuns, FollowUpJob } from "./record.js";
import type { FollowUpEnding, FollowUpFacts } from "./write-up.js";

/** A follow-up under way. */
export interface FollowUpRun extends Progress<FixState> {
  job: FollowUpJob;
  history: EarlierRuns;
  facts: FollowUpFacts;
}

/** A judged tree, or why there is none. The model is paid only for what git and the judge cannot settle. */
export async function change(
  { job, history, facts, state, note }: FollowUpRun,
  context: RunContext,
  baselines: Baselines,
  { checkout, revisionBase, asks }: { checkout: Checkout; revisionBase: RevisionBase; asks: Asks },
): Promise<Judged | FollowUpEnding> {
  const needsModel = !isEmpty(asks) || (revisionBase.merging?.conflicts.length ?? 0) > 0;
  const unchanged = needsModel
    ? null
    : await judgeRevision(context, baselines, revisionBase, "as-it-stands", { tree: revisionBase.start, keep: [] });
  if (unchanged && unchanged.verdict.result !== "failed") return unchanged;

  const discussion = await discussionOf(job, asks);
  const heard = [...discussion, ...asks.threads.flatMap(({ comments }) => comments)];
  // Once recorded, it stands even if the comment is deleted before the run is resumed.
  const isHeld = (): Promise<boolean> => isHeldFor(job.forge, job.config, job.issue, heard);
  if ((await context.journal.step("held", "held", isHeld)) || (await isHeld())) state.isHeld = true;

  const paths = (await context.repository.changes(context.base, revisionBase.start)).map(({ path }) => path);
  const asked = [...asks.instructions, ...asks.threads.flatMap(({ comments }) => comments.map(({ body }) => body))];
  const briefing = await brief(context, checkout, job.forge, { pull: { number: job.pull.number, paths, asked } });
  if (briefing.linksToOutsider && job.config.pull_request.ci === "auto") state.isHeld = true;
  note(...briefing.notes.map(worded));
  const revised = await revise(context, baselines, {
    briefing,
    report: state.report,
    pull: { title: job.pull.title, description: job.pull.own ? (history.latest?.wording?.summary ?? "") : null },
    revisionBase,
    asks,
    discussion,
    alsoFailing: asks.failures.length > 0 ? [] : await failureLogs(job, job.pull.head),
    failing: unchanged?.verdict ?? null,
  });
  if (revised.kind !== "submitted") return endingFor(context, revised);
  facts.said = revised.said;
  return revised.judged ?? { outcome: "answered" };
}

function endingFor({ config }: JudgingContext, stop: Stop): FollowUpEnding {
  if (stop.kind === "stuck") return { outcome: "not_fixed", stuck: stop.reason };
  const steps = { key: "agents.fixer.steps", limit: config.agents.fixer.steps };
  return { outcome: "over_budget", cap: stop.kind === "capped" ? stop.cap : steps };
}

/** The message of a follow-up's commit. What the model says to the reviewer has no place in it. */
export async function messageFor({ job, facts, state }: FollowUpRun, context: RunContext): Promise<string> {
  const { asks, said, merging } = facts;
  const fallback = asks?.failures.length ? "Repair failing CI" : "Address review comments";
  const title = merging
    ? `Merge branch '${job.pull.base}' into ${job.pull.branch}`
    : await asSubject(context, said?.title?.trim() || fallback);
  const trailers = trailersOf(job.config, context.defaultModel);
  return commitMessage({ title, summary: said?.commit_body ?? "", closes: null, held: state.isHeld, trailers });
}

export async function asSubject({ repository, base }: JudgingContext, title: string): Promise<string> {
  return inHouseStyle(
    title,
    (await repository.history(base, 30)).map(({ subject }) => subject),
  );
}
