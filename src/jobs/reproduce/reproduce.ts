import type { RunContext } from "../../agents/loop/context.js";
import type { RunResult } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import type { Baselines } from "../../judge/baseline.js";
import { type ReportRequest, reportIssue } from "../fix/investigate.js";
import { renderAsked, withQuestion } from "../fix/question.js";
import { keepReport } from "../fix/reuse-report.js";
import { writeUp } from "../publish/announce.js";
import { executeRun } from "../run/execute.js";
import type { IssueJob } from "../run/job.js";
import type { AgentServices, RunServices } from "../run/services.js";
import { checkOut, modelOf, setUp } from "../run/stages.js";
import { newFixState, STAGES, type Unpatched, type WithReproduction } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";

export interface ReproduceRequest {
  /** The word after `/fix-me` that asks for this job. */
  verb: string;
  /** Writes the run's one comment. */
  say(markdown: string): Promise<void>;
  /** One more stage, for a job that has a use for the reproduction. */
  next?: {
    stage: string;
    work(context: RunContext, baselines: Baselines, reproduced: WithReproduction): Promise<WithReproduction>;
  };
}

/** A fix as far as its failing test, which is handed over. Only the reporter is paid. */
export function reproduceIssue(
  services: RunServices & AgentServices,
  job: IssueJob,
  { verb, say, next }: ReproduceRequest,
): Promise<RunResult> {
  const { lease, forge } = job;
  return executeRun(services, job, {
    newState: (common) => ({
      ...newFixState(common, job, null),
      stages: { ...common.stages, report: STAGES.report, ...(next && { next: next.stage }) },
      retry: { words: verb, base: job.askedBase ?? null },
    }),
    showStatus: say,
    async work(progress) {
      modelOf(services, job);
      const checkout = await checkOut(job, progress);
      const site = await setUp(services, job, progress, checkout);
      progress.update({ stage: "report" });
      return withBaselines(site, async (context, baselines) => {
        const found = await findReproduction(context, baselines, {
          checkout,
          forge,
          earlier: lease.run.earlier,
          progress,
        });
        if (found.outcome !== "reproduced" || !next) return found;
        progress.update({ stage: "next" });
        return next.work(context, baselines, found);
      });
    },
    async writeUp({ state }, conclusion) {
      const result = await writeUp(services, job, state, conclusion);
      return result.outcome === "needs_info" ? withQuestion(job, state, result) : { ...result, comments: [] };
    },
    reply: ({ report, cost, comments }, state) =>
      say(paragraphs(comments.length > 0 ? renderAsked(state) : report, cost)),
  });
}

/** The report stage, for a job that writes no fix. What it finds is kept for one that does. */
export async function findReproduction(
  context: RunContext,
  baselines: Baselines,
  request: ReportRequest,
): Promise<Unpatched> {
  const found = await reportIssue(context, baselines, request);
  if ("outcome" in found) return found;
  await keepReport(context, "first", found.reported);
  const { reproduction } = found.reported;
  if (!reproduction)
    return { outcome: "not_reproduced", refusal: null, untested: { failedSetup: context.environment.failedSetup } };
  request.progress.update({ reproduction });
  return { outcome: "reproduced", reproduction };
}
