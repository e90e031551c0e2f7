import type { RunResult } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { block, prose } from "../../core/markdown/safe.js";
import { surveyProjects } from "../../judge/survey.js";
import { reportOnly } from "../publish/announce.js";
import { executeRun } from "../run/execute.js";
import type { Job, Progress } from "../run/job.js";
import type { RunServices, TestbedServices } from "../run/services.js";
import { checkOut, setUpTestbed } from "../run/stages.js";
import type { Stopped } from "../run/state.js";
import { type Checked, FREE, renderCheck } from "./report.js";

/** All that a run does before it needs a model: the checkout, the set-up and the existing tests. */
export function check(
  services: RunServices & TestbedServices,
  job: Job,
  reply: (markdown: string) => Promise<void>,
): Promise<RunResult> {
  return executeRun(services, job, {
    newState: (common) => ({ ...common, stages: { ...common.stages, test: "running the existing tests" } }),
    showStatus: reply,
    work: (progress) => survey(services, job, progress),
    writeUp(_, ending) {
      if ("outcome" in ending)
        return reportOnly(services, job, ending.outcome, paragraphs(...whyStopped(ending), FREE));
      const isSetUp = ending.projects.every(({ environment }) => !environment.failedSetup);
      return reportOnly(services, job, isSetUp ? "answered" : "error", renderCheck(ending));
    },
    reply: ({ report }) => reply(report),
  });
}

async function survey(services: TestbedServices, job: Job, progress: Progress): Promise<Checked> {
  const checkout = await checkOut(job, progress);
  const testbed = await setUpTestbed(services, job, progress, checkout);
  progress.update({ stage: "test" });
  const projects = await surveyProjects(testbed);
  const { notes, recipe } = testbed.environment;
  return { checkout, settings: job.config.environment, projects, notes, recipe };
}

function whyStopped(stopped: Stopped): (string | undefined)[] {
  switch (stopped.outcome) {
    case "error":
      return [
        "**Fix-Me's check failed.**",
        prose(stopped.message, 3000),
        stopped.output?.trim() && block(stopped.output, 4000),
      ];
    case "cancelled":
      return [`**Fix-Me's check was cancelled,** because ${stopped.reason}.`];
    case "over_budget":
      return [
        "**Fix-Me's check ran out of time,** and so would a run. Raise `budget.minutes` in `.github/fix-me.yml`.",
      ];
  }
}
