import { code, codeList } from "../../core/markdown/safe.js";
import type { QueuedKind } from "../kind.js";
import { modelOf } from "../run/stages.js";
import { refusal } from "../worker/admit.js";
import { backport } from "./backport.js";
import { conflictsAhead } from "./pick.js";

export const backportKind: QueuedKind = {
  name: "backport",
  lane: "work",
  commands: [
    {
      verb: "backport",
      argument: "BRANCH",
      options: ["budget"],
      ownOptions: { anyway: null },
      help: "Picks a merged pull request onto that branch, and verifies it there. Only a conflict costs anything.",
      guesses: ["cherry-pick", "cherrypick"],
    },
  ],
  needsIssue: false,
  needsModel: false,
  turn: "none",

  async screen(_, { pull, command }) {
    if (!pull) return { refusal: refusal("Comment that on the merged pull request that Fix-Me should backport.") };
    if (pull.state !== "merged")
      return { refusal: refusal("Fix-Me backports only what has been merged. Merge this, then comment again.") };
    if (command?.kind === "verb" && command.argument === pull.base)
      return { refusal: refusal(`This was merged into ${code(pull.base)} already. Name another branch.`) };
    return {};
  },

  async plan({ services }, job) {
    const { command, forge, lease } = job;
    const { trigger } = lease.run;
    const pull = "pull" in trigger ? await forge.readPullRequest(trigger.pull) : null;
    if (!pull || command?.kind !== "verb" || command.argument === null) return null;
    const asked = { pull, onto: command.argument, isAnyway: command.given.anyway === true };
    const run = () => backport(services, job, asked);
    const conflicts = job.past.length === 0 ? await conflictsAhead(job, pull, asked.onto) : [];
    if (conflicts.length === 0) return { run };
    // To wait for a model with its turn taken would hold up this pull request's clean backports.
    modelOf(services, job);
    return {
      run,
      whyItSpends: `This conflicts with ${code(asked.onto)} in ${codeList(conflicts, 8)}, so it may need a model.`,
    };
  },
};
