import type { Attempt } from "../../core/attempt.js";
import { describeLeftOut } from "../../core/left-out.js";
import { bullets, fitted, folded, paragraphs } from "../../core/markdown/layout.js";
import { block, code, prose, verbatim } from "../../core/markdown/safe.js";
import type { PullRequest } from "../../core/ports/forge.js";
import type { Patch, Reproduction } from "../../core/report.js";
import type { Cap } from "../../core/run.js";
import type { Spend } from "../../core/spend.js";
import { count, dollars } from "../../core/text.js";
import type { Verdict } from "../../core/verdict.js";
import { credit, rivalsTable } from "../rivals/wording.js";
import type { FixState, RunState, Stopped, Unpatched, WithReproduction } from "../run/state.js";
import { describeAlreadyFixed } from "./already-fixed.js";
import { attemptsTable } from "./attempts.js";
import { headline } from "./headline.js";
import { bugReport, codeList, describeChange, findingList, noteList, output } from "./sections.js";

const LONGEST_INLINE_PATCH = 24_000;

export function renderOpened(state: FixState, verdict: Verdict, { number }: PullRequest, { usd }: Spend): string {
  const kind = verdict.result === "fixed" ? "a fix" : "an unverified patch";
  return paragraphs(
    `**Fix-Me opened #${number}** with ${kind}${usd === null ? "" : `, for ${dollars(usd)}`}.`,
    headline(verdict, state),
    "**Next:** a maintainer reviews it there.",
  );
}

/** The issue's comment for a run that ends without a pull request: the stage, the cause, what was tried and what next. */
export function renderComment(state: FixState, conclusion: Unpatched, cost: string | null): string {
  const { report, reproduction, best } = state;
  const reportIsTheMessage = conclusion.outcome === "needs_info" || conclusion.outcome === "not_reproduced";
  const last = best ?? state.attempts.at(-1);
  return fitted(
    opening(state, conclusion),
    [
      ...noteList(state.notes),
      report && !reportIsTheMessage && paragraphs("### What it found", bugReport(report)),
      last && tried(state, last),
      attemptsTable(state.attempts),
      reproduction && last?.verdict.result !== "fixed" && offerReproduction(state, reproduction, conclusion),
    ],
    [cost],
  );
}

function opening(state: FixState, conclusion: Unpatched): (string | null | undefined)[] {
  const { report, attempts } = state;
  const again = howToRetry(state);
  const step = state.stages[state.stage];
  // The issue's author, who is asked for more, may not be allowed to give a command.
  const then = state.hearsCommands ? `. A maintainer can then ${again}` : `, then ${again}`;
  const said = report && prose(report.summary, 5000);
  switch (conclusion.outcome) {
    case "needs_info":
      return ["**Fix-Me needs more information** to reproduce this.", said, `**Next:** answer here${then}.`];
    case "reproduced":
      return handingOver(state, conclusion);
    case "not_reproduced": {
      const { refusal, stuck, alreadyFixed, untested } = conclusion;
      if (alreadyFixed) {
        return [
          `**This seems to be already fixed.** ${describeAlreadyFixed(alreadyFixed, state.base?.commit ?? "")}`,
          `What it tested: ${codeList(alreadyFixed.cases, 5)}.`,
          said,
          `**Next:** if that is the same fault, close the issue. If it still happens, add the exact input and the version, then ${again}.`,
        ];
      }
      if (untested?.failedSetup) {
        return [
          `**Fix-Me could not reproduce this,** because set-up failed at ${code(untested.failedSetup.command)}.`,
          output(untested.failedSetup.output),
          said && paragraphs("What it took the issue to be:", said),
          `**Next:** set \`environment.setup\` in \`.github/fix-me.yml\`, then ${again}.`,
        ];
      }
      if (untested) {
        return [
          "**Fix-Me wrote no test,** because it found nothing here that a test could show.",
          said,
          `**Next:** ${howToFix(state)}. Its patch will be marked as unverified.`,
        ];
      }
      if (stuck) {
        return [
          `**Fix-Me could not reproduce this,** so it tried no fix. While ${step}, its model was stopped: ${stuck}.`,
          `**Next:** choose a stronger \`model\` (or \`LLM_API=text\`, for one that cannot call tools), then ${again}.`,
        ];
      }
      return [
        "**Fix-Me could not reproduce this,** so it tried no fix.",
        ...(refusal
          ? [`Its last test did not count. It was told: ${prose(refusal.reason, 1000)}`, output(refusal.output)]
          : []),
        said && paragraphs(refusal ? "What it took the issue to be:" : "What it tried:", said),
        `**Next:** add the exact input, the result and the result that you expected${then}.`,
      ];
    }
    case "not_fixed":
      return [
        `**Fix-Me could not fix this.** No patch passed, in ${count(attempts.length, "attempt")} at ${step}.`,
        `**Next:** take it from here with what is below, or add a hint to the issue and ${again}.`,
      ];
    default:
      return whyStopped(state, conclusion);
  }
}

function handingOver(
  state: FixState,
  { reproduction, rivals = [], gaveWay }: WithReproduction,
): (string | undefined)[] {
  const base = state.base?.commit ?? "";
  const passing = credit(rivals);
  if (gaveWay) {
    return [
      `**An open pull request already passes Fix-Me's test for this issue:** ${passing}. So Fix-Me wrote no patch, and paid no fixer.`,
      rivalsTable(rivals, base),
      `**Next:** review it, and add the test below if it has none as good. For a patch from Fix-Me all the same, ${state.hearsCommands ? howToRetry(state) : "run it again with `--anyway`"}.`,
    ];
  }
  if (rivals.length > 0) {
    const compared = `**Fix-Me compared ${count(rivals.length, "pull request")}** against one test for this issue.`;
    return [
      `${compared} ${passing ? `Passing, best first: ${passing}.` : "None passes."}`,
      rivalsTable(rivals, base),
      passing
        ? "**Next:** review them from the top."
        : `**Next:** point their authors to the test below, or ${howToFix(state)}.`,
    ];
  }
  const { command, failing, unfinished, byName } = reproduction;
  const failures = byName ? `, in ${codeList([...failing, ...unfinished], 5)}` : ", by its exit status";
  return [
    `**Fix-Me reproduced this** on ${base.slice(0, 7)}. ${code(command, 500)} failed twice in a clean sandbox${failures}.`,
    output(reproduction.output),
    `**Next:** make the test pass, or ${howToFix(state)}. That reuses the test while it still fails.`,
  ];
}

function howToFix(state: RunState): string {
  const comment = howToRetry({ ...state, retry: { ...state.retry, words: "" } });
  return state.hearsCommands ? `${comment} for a fix` : "run `fix-me fix` on the same issue";
}

/** The stage, the cause and the next step of a run that was cut short. */
export function whyStopped(state: RunState, conclusion: Stopped): (string | undefined)[] {
  const again = howToRetry(state);
  const step = state.stages[state.stage];
  switch (conclusion.outcome) {
    case "over_budget":
      if (state.hasOwnBudget && conclusion.cap.key === "budget.usd_per_issue" && !state.isCeiling(conclusion.cap)) {
        return [
          `**Fix-Me stopped at a budget cap** while ${step}: this run was given ${dollars(conclusion.cap.limit)}, and going on could have passed it.`,
          `**Next:** a maintainer can ${again}, with \`--budget\` and a higher amount.`,
        ];
      }
      return [
        `**Fix-Me stopped at a budget cap** while ${step}: ${describeCap(conclusion.cap)}.`,
        `**Next:** ${howToRaise(state, conclusion.cap)}${WAITS[conclusion.cap.key] ?? ""}, then ${again}.`,
      ];
    case "cancelled":
      return [`**Fix-Me was cancelled** while ${step}, because ${conclusion.reason}. Nothing was pushed.`];
    case "error":
      return [
        `**Fix-Me stopped with an error** while ${step}.`,
        prose(conclusion.message, 3000),
        conclusion.output?.trim() && block(conclusion.output, 4000),
        `**Next:** once that is mended, ${again}.`,
      ];
  }
}

/** What the maintainer does to start another run. */
export function howToRetry({ retry: { words, base }, hearsCommands }: RunState): string {
  return hearsCommands
    ? `comment ${code(["/fix-me", words, base !== null && `--base ${base}`].filter(Boolean).join(" "))}`
    : "run it again";
}

export function howToRaise({ isCeiling }: RunState, cap: Cap): string {
  return isCeiling(cap)
    ? "this is the operator's ceiling, so ask them to raise it"
    : `raise ${code(cap.key)} in \`.github/fix-me.yml\``;
}

const WAITS: Record<string, string> = {
  "budget.usd_per_day": " or wait for the next UTC day",
  "budget.usd_per_month": " or wait for the next UTC month",
};

export function describeCap({ key, limit, unlistedModel }: Cap): string {
  const unit = key.split(".").at(-1) ?? "";
  const amount = unit.startsWith("usd") ? dollars(limit) : count(limit, unit.replace(/s$/, ""));
  const passed = `${code(key)} is ${amount}, and going on could have passed it`;
  if (!unlistedModel) return passed;
  return `${passed}. That is by an estimate: ${code(unlistedModel)} is not in the price table, so it counts at its provider's dearest rate until the operator sets its price`;
}

function tried(state: FixState, { summary, stopped, verdict }: Attempt): string {
  const passed = verdict.result !== "failed";
  return paragraphs(
    passed ? "### The patch that was not delivered" : "### What it tried",
    summary && prose(summary, 2500),
    stopped?.kind === "stuck" && `The fixer was stopped: ${stopped.reason}.`,
    stopped?.kind === "out-of-steps" && "The fixer reached its step limit, `agents.fixer.steps`.",
    bullets(verdict.changes.map(describeChange), 10),
    passed && headline(verdict, state),
    findingList(verdict.findings),
    ...describeLeftOut(verdict.leftOut),
    passed &&
      (offer("The patch, for <code>git apply</code>", verdict.patch) ??
        `It cannot be shown here. Whoever operates Fix-Me can get it with \`fix-me export ${state.run} --out DIR\`.`),
    // Of the patches that were never run, only one that changes a protected file is kept.
    !verdict.measurements && offer("The patch, untested, for <code>git apply</code>", verdict.patch),
  );
}

function offerReproduction(
  { run }: RunState,
  { patch, command }: Reproduction,
  { outcome }: Unpatched,
): string | undefined {
  const inline = offer("A test that reproduces it", patch, `Run it with ${code(command, 500)}.`);
  if (inline || !patch || outcome !== "reproduced") return inline;
  return `The test cannot be shown here. Whoever operates Fix-Me can get it with \`fix-me export ${run} --out DIR\`.`;
}

/** Nothing for a patch that would not survive being pasted. */
export function offer(label: string, patch: Patch, advice?: string): string | undefined {
  const text = Buffer.from(patch, "base64").toString();
  if (!text || text.length > LONGEST_INLINE_PATCH || /[\r\0\uFFFD]/.test(text)) return undefined;
  return folded(label, paragraphs(advice, verbatim(text, "diff")));
}
