import { type Briefing, brief } from "../../agents/briefing/briefing.js";
import { newJudging } from "../../agents/judging/candidate.js";
import type { JudgingContext, RunContext } from "../../agents/loop/context.js";
import type { Assignment, Reported } from "../../agents/pipeline.js";
import { PIPELINES } from "../../agents/pipelines.js";
import type { Attempt } from "../../core/attempt.js";
import { inHouseStyle, subjectForFault } from "../../core/conventions.js";
import { dataOf } from "../../core/journal/events.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import type { Cap } from "../../core/run.js";
import type { Baselines } from "../../judge/baseline.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { findAlreadyFixed } from "../reproduce/already-fixed.js";
import { giveWayToRival } from "../rivals/give-way.js";
import type { RivalSource } from "../rivals/rivals.js";
import type { Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { Conclusion, FixState, Unpatched } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { keepReport, type ReportFindings, reuseReport } from "./reuse-report.js";
import { Dispute } from "./search/dispute.js";
import { findFix } from "./search/find-fix.js";
import type { SearchAids } from "./search/request.js";

export interface ReportRequest {
  checkout: Checkout;
  forge: Pick<Forge, "readAttachment" | "readLinked">;
  earlier: HeldRun["earlier"];
  progress: Pick<Progress<FixState>, "update" | "note">;
}

export interface Investigation extends ReportRequest {
  progress: Pick<Progress<FixState>, "state" | "update" | "note">;
  aids: SearchAids;
  rivals?: RivalSource;
}

/** What the report stage hands to the fix stage. */
export interface ReportInHand {
  briefing: Briefing;
  reported: ReportFindings;
}

/** From a ready environment to a conclusion: report, reproduce, fix, judge, gather evidence. It publishes nothing. */
export function investigate(outer: RunContext, investigation: Investigation): Promise<Conclusion> {
  return withBaselines(outer, async (context, baselines) => {
    const found = await reportIssue(context, baselines, investigation);
    if ("outcome" in found) return found;
    const { rivals: forge, progress } = investigation;
    const { reproduction } = found.reported;
    await keepReport(context, "first", found.reported);
    // An exit status proves nobody's patch.
    const ended =
      forge && reproduction?.byName && (await giveWayToRival(context, baselines, { forge, reproduction }, progress));
    if (ended) return ended;

    const conclusion = await fixReported(context, baselines, investigation, found);
    if (conclusion.outcome !== "fixed" && conclusion.outcome !== "unverified") return conclusion;
    const { attempt } = conclusion;
    const request = { verdict: attempt.verdict, reproduction: progress.state.reproduction, ...context.config.evidence };
    return { ...conclusion, attempt: { ...attempt, verdict: await withEvidence(context, request) } };
  });
}

/** The report stage: a report and its reproduction, from the reporter or an earlier run, or else why there is none. */
export async function reportIssue(
  context: RunContext,
  baselines: Baselines,
  { checkout, forge, earlier, progress: { update, note } }: ReportRequest,
): Promise<ReportInHand | Unpatched> {
  const briefing = await brief(context, checkout, forge, { hasTools: context.config.pipeline !== "agentless" });
  note(...briefing.notes.map(worded));
  if (briefing.linksToOutsider && context.config.pull_request.ci === "auto") update({ isHeld: true });

  const reused = await reuseReport(context, baselines, earlier);
  if (reused) note({ kind: "report-reused", hasReproduction: reused.reproduction !== null });
  if (reused?.disputed) note(worded(reused.disputed));
  const reported = reused
    ? { ...reused, kind: "reported" as const }
    : await PIPELINES[context.config.pipeline].report(context, briefing, baselines);
  if ("report" in reported) update({ report: reported.report });
  return reported.kind === "reported" ? { briefing, reported } : withoutReport(context, reported);
}

/** The fix stage: freezes the reproduction, and searches for a patch that the judge passes. */
export async function fixReported(
  context: RunContext,
  baselines: Baselines,
  { aids, earlier, progress: { state, update, note } }: Omit<Investigation, "checkout" | "forge">,
  { briefing, reported }: ReportInHand,
): Promise<Conclusion> {
  const pipeline = PIPELINES[context.config.pipeline];
  const onNote = (markdown: string): void => note(worded(markdown));

  async function freeze(as: "first" | "revised", findings: ReportFindings): Promise<Assignment> {
    const { report, reproduction } = findings;
    await keepReport(context, as, findings);
    update({ stage: "fix", report, reproduction });
    const judging = newJudging(baselines, { reproduction, title: subjectForFault(report.title), start: context.base });
    return { briefing, report, reproduction, judging };
  }
  const { best, cap } = await findFix(context, {
    pipeline,
    dispute: new Dispute(context, await freeze("first", reported), {
      baselines,
      onRevised: (revised) => freeze("revised", revised),
      onNote,
    }),
    aids,
    earlier: dataOf(await earlier("end"), "end").flatMap(({ failedIntentions }) => failedIntentions),
    onAttempt: (attempt) =>
      update({ attempts: [...state.attempts.filter(({ number }) => number !== attempt.number), attempt] }),
    onPassed: (best, reproduction) => update({ best, reproduction }),
    onNote,
  });
  update({ best });
  if (best.verdict.result === "failed") return withoutFix(context, state.attempts, cap);
  const title = inHouseStyle(best.title ?? subjectForFault(reported.report.title), briefing.subjects);
  return { outcome: best.verdict.result, attempt: best, title, pullRequest: null };
}

function outOfSteps({ config }: JudgingContext, agent: "reporter" | "fixer"): Unpatched {
  return { outcome: "over_budget", cap: { key: `agents.${agent}.steps`, limit: config.agents[agent].steps } };
}

async function withoutReport(
  context: JudgingContext,
  reported: Exclude<Reported, { kind: "reported" }>,
): Promise<Unpatched> {
  switch (reported.kind) {
    case "needs_info":
      return { outcome: "needs_info" };
    case "not_reproduced": {
      const { refusal, passingTest, report } = reported;
      const alreadyFixed = passingTest && (await findAlreadyFixed(context, passingTest, report.locations));
      return { outcome: "not_reproduced", refusal, ...(alreadyFixed && { alreadyFixed }) };
    }
    case "stuck":
      return { outcome: "not_reproduced", refusal: null, stuck: reported.reason };
    case "capped":
      return { outcome: "over_budget", cap: reported.cap };
    case "out-of-steps":
      return outOfSteps(context, "reporter");
  }
}

function withoutFix(context: JudgingContext, attempts: Attempt[], cap: Cap | null): Conclusion {
  if (cap) return { outcome: "over_budget", cap };
  return attempts.every(({ stopped }) => stopped?.kind === "out-of-steps")
    ? outOfSteps(context, "fixer")
    : { outcome: "not_fixed" };
}
