import { paragraphs } from "../../core/markdown/layout.js";
import type { Disposition } from "../../core/ports/store.js";
import type { QuickKind } from "../kind.js";
import { CHECK_NAME } from "../publish/check.js";
import { STATUS_KEY } from "../run/state.js";
import { settingsFor } from "../worker/admit.js";
import { ensureOutcomeLabel } from "./outcome-label.js";

const IGNORED: Disposition = { kind: "done", outcome: "ignored" };

/** Keeps an issue's comment and label true when its pull request is closed without a merge, or reopened. */
export const closedKind: QuickKind = {
  name: "closed",
  lane: "intake",
  takes: ({ kind }) => kind === "pull-state",
  async answer(deps, { forge, trigger }) {
    if (trigger.kind !== "pull-state") return IGNORED;
    const { repository, issue, number } = trigger;
    const pull = await forge.readPullRequest(number);
    if (!pull?.own || pull.state === "merged") return IGNORED;
    // The comment is about another pull request, or a run is writing it.
    const open = await deps.store.pullRequests(repository, "open");
    const runs = await deps.store.backlog.unfinished(repository);
    if (open.some((each) => each.issue === issue && each.number !== number)) return IGNORED;
    if (runs.some((run) => run.kind === "fix" && run.trigger.issue === issue)) return IGNORED;

    const isOpen = pull.state === "open";
    const body = isOpen
      ? `**Fix-Me's pull request #${number} is open again.**`
      : paragraphs(
          `**Fix-Me's pull request #${number} was closed without a merge,** so it has not fixed this.`,
          "**Next:** for another try, a maintainer can comment `/fix-me` with what to do differently.",
        );
    await forge.ensureComment({ key: STATUS_KEY, body });
    const settings = await settingsFor(deps, forge, trigger);
    const isVerified = isOpen && (await forge.readCheck(pull.head, CHECK_NAME))?.conclusion === "success";
    if (settings.kind === "admitted")
      await ensureOutcomeLabel(
        { forge, config: settings.config },
        isOpen ? (isVerified ? "fixed" : "unverified") : "not_fixed",
      );
    return { kind: "done", outcome: "answered" };
  },
};
