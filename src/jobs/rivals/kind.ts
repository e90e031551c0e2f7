import type { QueuedKind } from "../kind.js";
import { planReproduction } from "../reproduce/kind.js";
import type { ReproduceRequest } from "../reproduce/reproduce.js";
import { termsIn } from "../run/job.js";
import { RIVALS_STAGE } from "../run/state.js";
import { onIssuesOnly, refusal } from "../worker/admit.js";
import { findClaimants, judgeRivals } from "./rivals.js";

/** The rest is kept to wind up a trial that runs over. */
const SHARE_OF_TIME = 0.9;

export const compareKind: QueuedKind = {
  name: "compare",
  lane: "work",
  commands: [
    {
      verb: "compare",
      options: ["budget", "base"],
      help: "Runs one test for this issue on each pull request that claims it, and ranks them.",
    },
  ],
  needsIssue: true,
  needsModel: true,
  turn: "budget",

  async screen(deps, request) {
    const { forge, trigger, pull } = request;
    if (pull || (await forge.pullRequestsClaiming(trigger.issue)).length > 0)
      return onIssuesOnly("compare")(deps, request);
    const advice = "One does if its description has `Fixes` and the number, or its title has the number.";
    return { refusal: refusal(`No open pull request claims this issue, so there is nothing to compare. ${advice}`) };
  },

  async plan(deps, job) {
    const { forge, lease, config, past } = job;
    const { trigger } = lease.run;
    const branch = termsIn(past)?.base?.branch ?? config.base_branch ?? (await forge.defaultBranch());
    const next: ReproduceRequest["next"] = {
      stage: RIVALS_STAGE,
      async work(context, baselines, found) {
        const claimants = await findClaimants(context.journal, forge, trigger.issue);
        const { reproduction } = found;
        const time = { share: SHARE_OF_TIME, evidenceMinutes: config.evidence.minutes };
        return {
          ...found,
          rivals: await judgeRivals(context, baselines, { forge, claimants, reproduction, branch, ...time }),
        };
      },
    };
    return planReproduction(deps, job, { verb: "compare", next });
  },
};
