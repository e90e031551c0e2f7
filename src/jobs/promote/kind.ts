import { ensureOutcomeLabel } from "../backlog/outcome-label.js";
import type { QuickKind } from "../kind.js";
import { settingsFor } from "../worker/admit.js";
import { ensurePromoted } from "./promote.js";

/** One of the repository's CI jobs has ended without failing, which may complete a pull request's proof. */
export const promoteKind: QuickKind = {
  name: "promote",
  lane: "intake",
  takes: (trigger) => trigger.kind === "ci" && trigger.noFailure === true,
  async answer(deps, { forge, trigger, issue }) {
    const wantsDraft = async (): Promise<boolean> => {
      const settings = await settingsFor(deps, forge, trigger);
      // Settings that cannot be read may be the ones that ask for drafts.
      return settings.kind === "refused" || settings.config.pull_request.draft === true;
    };
    const promoted =
      trigger.kind === "ci" &&
      (await ensurePromoted(forge, { number: trigger.pull, commit: trigger.commit }, wantsDraft));
    const settings = promoted && (await settingsFor(deps, forge, trigger));
    if (issue !== null && settings && settings.kind === "admitted")
      await ensureOutcomeLabel({ forge: deps.forgeFor({ ...trigger, issue }), config: settings.config }, "fixed");
    return { kind: "done", outcome: promoted ? "answered" : "ignored" };
  },
};
