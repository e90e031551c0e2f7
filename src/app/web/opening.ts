import type { RunResult } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { block, code, prose } from "../../core/markdown/safe.js";
import type { Obstacle } from "../../core/patience.js";
import type { RunSummary, RunWait } from "../../core/ports/records.js";
import { headline } from "../../jobs/publish/headline.js";
import { findingList } from "../../jobs/publish/sections.js";
import { WAITS_FOR } from "../../jobs/run/waiting/notice.js";
import { moment } from "./figures.js";
import type { RunOutline } from "./outline.js";

/** A journal alone does not say which run it is of. */
export type ShownRun = Pick<RunSummary, "status" | "tally"> & Partial<RunSummary>;

const ASK_AGAIN = "**Next:** nothing more happens, unless somebody asks again.";

/** Whether the run's report is the body of a pull request. Any other begins with the outcome and the next step. */
export function isOffer({ outcome, patch, followUp }: RunResult): boolean {
  return (outcome === "fixed" || outcome === "unverified") && patch !== null && !followUp;
}

/** What a run's page begins with, as Markdown: the outcome, its cause and the next step, or what the run waits for. */
export function openingOf(run: ShownRun, outline: RunOutline): string {
  const { end } = outline;
  const ending = end && (isOffer(end) ? offered(run, outline, end) : end.report);
  // A run can be parked, or given up, while it posts an ending that its journal already holds.
  const hasItsEnding = end !== undefined && (run.status === end.outcome || run.status === "running");
  return paragraphs(!hasItsEnding && standing(run, outline), ending, run.status === "cancelled" && ASK_AGAIN);
}

function standing({ status, wait, notice }: ShownRun, { start }: RunOutline): string {
  if (wait) return waiting(wait, notice, start !== undefined);
  if (status === "running") return "**Fix-Me is working on this.** Each step appears below as it finishes.";
  if (status === "abandoned")
    return paragraphs(
      "**This run was abandoned:** the command that began it was killed.",
      "**Next:** run that command again.",
    );
  if (status === "ignored") return "**Fix-Me found nothing left to do** when this run's turn came.";
  return (
    notice ??
    "**No record says why this run ended.** It ended before Fix-Me kept such records, or the App was uninstalled from its repository. Fix-Me's comment on GitHub may have the cause."
  );
}

function waiting(wait: RunWait, notice: string | null | undefined, hasBegun: boolean): string {
  switch (wait.for) {
    case "outage":
      return paragraphs(
        `**This run is parked.** ${describeObstacle(wait.obstacle, wait.since)}`,
        wait.retryAt === null ? "Another run keeps trying, and this one waits behind it." : triesAgain(wait.retryAt),
      );
    case "retry":
      return paragraphs(
        `**This run was cut short by a fault,** and its work is kept. ${triesAgain(wait.at)}`,
        "**Next:** if that keeps happening, find the cause in the service's log, under this run's id.",
      );
    case "turn":
      return notice ?? "";
    case "worker":
      return paragraphs(
        `**This run is waiting for a worker,** or for an earlier run on its issue to end.${hasBegun ? " It will go on from its last step." : ""}`,
        `**Next:** if the queue does not move, check that a worker is running. ${code("FIX_ME_CONCURRENCY")} says how many runs each takes at once.`,
      );
  }
}

const triesAgain = (at: number): string => `It tries again at ${moment(at).text}.`;

/** What is waited for, why, and what to do about it. */
export function describeObstacle({ of, needsMending, message, detail }: Obstacle, since: number): string {
  return paragraphs(
    `Fix-Me has been waiting for ${WAITS_FOR[of]} since ${moment(since).text}.`,
    prose(message, 3000),
    detail && block(detail, 8000),
    needsMending
      ? "**Next:** mend that, and the work goes on by itself."
      : "**Next:** nothing to do. The work goes on by itself when that is over.",
  );
}

function offered({ opened }: ShownRun, { verdict, start }: RunOutline, end: RunResult): string {
  const { outcome, pullRequest, commit = null } = end;
  const swept = outcome === "fixed" ? "✅ **Verified.**" : "⚠️ **Not verified.** The report says what the proof lacks.";
  const name = `pull request #${pullRequest?.number}`;
  const next = {
    open: `**Next:** review ${name}${outcome === "fixed" ? "" : ", and test what Fix-Me could not"}.`,
    merged: `**Merged** with ${name}.`,
    closed: `**Not merged:** ${name} was closed.`,
  };
  return paragraphs(
    verdict ? headline(verdict, { head: commit, base: start?.base ?? null }) : swept,
    verdict && findingList(verdict.findings),
    pullRequest
      ? next[opened?.state ?? "open"]
      : "**Next:** review the diff, then apply it with `git apply patch.diff`.",
  );
}
