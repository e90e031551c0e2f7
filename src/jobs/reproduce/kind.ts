import { ensureOutcomeLabel } from "../backlog/outcome-label.js";
import type { QueuedJob, QueuedKind, RunPlan } from "../kind.js";
import type { OnIssue } from "../run/job.js";
import { onIssuesOnly, optionsOf } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";
import { type ReproduceRequest, reproduceIssue } from "./reproduce.js";

export const reproduceKind: QueuedKind = {
  name: "reproduce",
  lane: "work",
  commands: [
    {
      verb: "reproduce",
      options: ["budget", "base"],
      help: "Writes a failing test for this issue and hands it over, with no fix.",
      guesses: ["repro"],
    },
  ],
  needsIssue: true,
  needsModel: true,
  turn: "budget",
  screen: onIssuesOnly("reproduce"),
  plan: async (deps, job) => planReproduction(deps, job, { verb: "reproduce" }),
};

export function planReproduction(
  { services, store }: JobDeps,
  job: QueuedJob & OnIssue,
  request: Omit<ReproduceRequest, "say">,
): RunPlan {
  const { trigger } = job.lease.run;
  const askedBase = optionsOf(trigger, job.command).base;
  return {
    async run() {
      const result = await reproduceIssue(services, { ...job, askedBase }, { ...request, say: job.reply });
      // While Fix-Me has a pull request open for the issue, the label tells of that.
      const pulls = await store.pullRequests(trigger.repository, "open");
      if (!pulls.some(({ issue }) => issue === trigger.issue)) await ensureOutcomeLabel(job, result.outcome);
      return result;
    },
  };
}
