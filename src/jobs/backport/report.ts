import { fitted, folded, paragraphs } from "../../core/markdown/layout.js";
import { block, code, codeList, prose } from "../../core/markdown/safe.js";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import type { PullRequest } from "../../core/ports/forge.js";
import type { VerifyOutcome } from "../../core/run.js";
import type { Verdict } from "../../core/verdict.js";
import { describeCap, howToRaise } from "../publish/comment.js";
import { holdNote } from "../publish/hold.js";
import { noteList } from "../publish/sections.js";
import type { RunState, Stopped } from "../run/state.js";
import { judgement, measuredDetails } from "../verify/report.js";

export interface BackportRequest {
  pull: PullRequestState;
  onto: string;
  /** It is wanted even if its tests pass on that branch without it. */
  isAnyway: boolean;
}

export interface JudgedPick {
  verdict: Verdict;
  /** What the fixer made of the conflicts, and its diff from the tree with git's markers. Null for a clean pick. */
  resolution: { conflicts: string[]; summary: string; diff: string } | null;
}

export type BackportEnding =
  | (JudgedPick & { outcome: VerifyOutcome; commit?: string; pullRequest: PullRequest | null })
  /** The branch needs nothing: these tests pass there, or, with null, it has the change already. */
  | { outcome: "answered"; passing: string[] | null }
  | { outcome: "not_fixed"; conflicts: string[] }
  | Stopped;

/** The pull request's body, and its check's summary. */
export function renderBody({
  verdict,
  resolution,
  head,
  request: { pull, onto },
  state,
  isHeld,
}: JudgedPick & { head: string; request: BackportRequest; state: RunState; isHeld: boolean }): string {
  const base = state.base?.commit ?? "";
  return fitted(
    [
      judgement(verdict, head),
      holdNote({ isHeld, hearsCommands: state.hearsCommands }),
      `This backports #${pull.number} to ${code(onto)} at ${base.slice(0, 7)}.`,
      howPicked(resolution),
    ],
    [...measuredDetails(verdict, base), ...noteList(state.notes)],
    [],
  );
}

function howPicked(resolution: JudgedPick["resolution"]): string {
  if (!resolution) return "It applied with no conflict.";
  const { conflicts, summary, diff } = resolution;
  return paragraphs(
    `⚠️ **A model resolved conflicts** in ${codeList(conflicts, 8)}, so review that part as new code.`,
    prose(summary, 2500),
    diff && folded("The conflicts, and what became of them", block(diff, 16_000, "diff")),
  );
}

/** The answer to the command. */
export function renderEnding(ending: BackportEnding, { pull, onto }: BackportRequest, state: RunState): string {
  const branch = code(onto);
  const again = (more = ""): string => code(`/fix-me backport ${onto}${more}`);
  const byHand = `**Next:** backport it by hand. ${code(`git fetch origin pull/${pull.number}/head`)} gets its commits.`;
  switch (ending.outcome) {
    case "proved":
    case "unproved":
      return paragraphs(
        `**Fix-Me backported this** to ${branch} in #${ending.pullRequest?.number}, where it is ${ending.outcome}.`,
        ending.resolution && `A model resolved conflicts in ${codeList(ending.resolution.conflicts, 8)}.`,
      );
    case "broken":
      return paragraphs(
        `**Fix-Me pushed nothing,** because this does not pass on ${branch}.`,
        judgement(ending.verdict, null, `${branch} with this change`),
        howPicked(ending.resolution),
        `${byHand} It may need an earlier change that ${branch} lacks.`,
      );
    case "answered":
      if (!ending.passing) return `**${branch} has this change already,** so Fix-Me opened nothing.`;
      return paragraphs(
        `**${branch} does not have the bug,** as far as this pull request's tests can tell. They pass there without the rest of it: ${codeList(ending.passing, 8)}.`,
        `Fix-Me opened nothing. To have the change all the same, comment ${again(" --anyway")}.`,
      );
    case "not_fixed":
      return paragraphs(
        `**Fix-Me could not resolve the conflicts** with ${branch} in ${codeList(ending.conflicts, 8)}, and pushed nothing.`,
        byHand,
      );
    case "over_budget":
      return paragraphs(
        `**Fix-Me stopped at a budget cap** while ${state.stages[state.stage]}: ${describeCap(ending.cap)}.`,
        `**Next:** ${howToRaise(state, ending.cap)}, then comment ${again()}.`,
      );
    case "cancelled":
      return `**The backport was cancelled,** because ${ending.reason}. Nothing was pushed.`;
    case "error":
      return paragraphs(
        `**Fix-Me could not backport this** to ${branch}.`,
        prose(ending.message, 3000),
        ending.output?.trim() && block(ending.output, 4000),
      );
  }
}
