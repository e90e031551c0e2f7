import { ConfigError } from "../../core/config/file.js";
import { paragraphs } from "../../core/markdown/layout.js";
import type { QueuedKind } from "../kind.js";
import { proposalIn, refusal } from "../worker/admit.js";
import { check } from "./check.js";

const MOVED =
  "**Fix-Me tried nothing:** this pull request has changed since your comment. Read its settings, then comment `/fix-me check` again.";

export const checkKind: QueuedKind = {
  name: "check",
  lane: "work",
  commands: [
    { verb: "check", options: ["base"], help: "Tries the set-up and the tests, with no model and at no cost." },
  ],
  needsIssue: false,
  needsModel: false,
  turn: "none",

  /** On a pull request that changes the settings, it tries those that stood when the maintainer asked. */
  async screen({ store }, { forge, trigger, pull }) {
    if (trigger.kind !== "pull-comment" || pull?.state !== "open") return {};
    const proposed = await forge.proposedConfig(pull.number, pull.head).catch((error: unknown) => {
      if (error instanceof ConfigError) return error;
      throw error;
    });
    if (!proposed) return {};
    if (await store.backlog.wasPushedAfter(trigger, trigger.at)) return { refusal: refusal(MOVED) };
    return { trigger: { ...trigger, settingsAt: pull.head } };
  },

  async plan({ services }, job) {
    const proposal = proposalIn(job.lease.run.trigger);
    const whose =
      proposal &&
      `<sub>These are this pull request's settings, as of ${proposal.commit.slice(0, 7)}. Its other changes were not tried.</sub>`;
    return { run: () => check(services, job, (report) => job.reply(paragraphs(report, whose))) };
  },
};
