import { z } from "zod";
import type { Attempt } from "../../core/attempt.js";
import { describeLeftOut, isUnexpected } from "../../core/left-out.js";
import { feedbackOn, scoreOf, type Verdict } from "../../core/verdict.js";
import { mayHoldInlineTests } from "../../judge/inline-tests/overlay.js";
import { changeOf } from "../briefing/change.js";
import { codeAtFault } from "../briefing/code-at-fault.js";
import { judgeCandidate, rejection } from "../judging/candidate.js";
import type { JudgingContext } from "../loop/context.js";
import { converse, type Review } from "../loop/converse.js";
import { diffOf, prompt } from "../loop/prompts.js";
import type { Assignment, Guidance, Pipeline } from "../pipeline.js";
import { captureWork, openForWork } from "../prepare/agent-work.js";
import { fromRoot } from "../prepare/capture.js";
import { disputeTool } from "../tools/dispute.js";
import { toolkit } from "../tools/toolkit.js";
import { Workspace } from "../tools/workspace.js";

const submission = z.object({
  run: z.string().optional(),
  summary: z.string(),
  title: z.string().optional(),
  keep: z.array(z.string()).optional(),
});
const answer = submission.extend({ intended: z.boolean().optional() });
type Submission = z.infer<typeof answer>;
type Try = Pick<Attempt, "summary" | "title" | "verdict">;

const submit = { name: "submit_patch", schema: submission };
const submitOrAnswer = {
  ...submit,
  description: `${prompt("tools", submit.name)}\n- ${prompt("challenge", "intended")}`,
  schema: answer,
};
const UNCHANGED = { text: "The patch was left as it was." };
const MOST_RETURNS = 2;

/** An agent starts from the base and the reproduction. A failing verdict goes back to it a few times. */
export const attempt: Pipeline["attempt"] = async (context, assignment, guidance) => {
  let { judging, reproduction } = assignment;
  const { briefing } = assignment;
  const { number, intention, rework, dispute } = guidance;
  const path = `${guidance.path ?? `attempt/${number}`}/fixer`;
  const start = rework?.patch ?? reproduction?.patch ?? "";
  const workspace = new Workspace(context.journal, () => openForWork(context, start));
  let tries: Try[] = [];
  let toldOfLeftOut = false;

  function onRevised(revised: Assignment): void {
    ({ judging, reproduction } = revised);
    // Verdicts against the old test prove nothing now.
    tries = [];
  }
  const tools = toolkit(context, briefing);
  if (reproduction && dispute) tools.push(disputeTool(context, reproduction, dispute, onRevised));

  async function judgeWorkspace(at: string, named: string[]): Promise<Verdict> {
    const frozen = reproduction?.files ?? [];
    const captured = await workspace.step("capture", `${at}/patch`, async (sandbox) => {
      const keep = named.map((each) => fromRoot(sandbox, each));
      return { ...(await captureWork(context, sandbox, { ...judging, meant: [...keep, ...frozen] })), keep };
    });
    if (captured.kind === "refused")
      return rejection(context, { text: "The patch could not be taken.", output: captured.reason });
    if (rework?.onIntended && captured.patch === start) return rejection(context, UNCHANGED);
    return judgeCandidate(context, judging, `${at}/verdict`, { ...captured, hadReproduction: true });
  }

  async function review({ summary, title, keep = [], intended }: Submission, at: string): Promise<Review<null>> {
    const verdict = await judgeWorkspace(at, keep);
    const repeated = tries.some((earlier) => isSame(earlier.verdict, verdict));
    tries.push({ summary, title: title?.trim() || null, verdict });
    if (intended) rework?.onIntended?.();
    const isAnswer = verdict.findings[0] === UNCHANGED || (intended && verdict.result === "failed");
    if (isAnswer) return { kind: "accepted", result: null };
    const leftOut = describeLeftOut(verdict.leftOut);
    const isNews = !toldOfLeftOut && verdict.leftOut.some(isUnexpected);
    toldOfLeftOut ||= isNews;
    if (verdict.result !== "failed" && isNews)
      return { kind: "returned", feedback: prompt("fixer", "left-out", { leftOut }) };
    if (verdict.result !== "failed" || repeated || tries.length > MOST_RETURNS)
      return { kind: "accepted", result: null };
    return {
      kind: "returned",
      feedback: prompt("fixer", "returned", { feedback: feedbackOn(verdict, 6000), leftOut }),
    };
  }

  try {
    const settings = context.config.agents.fixer;
    const task = await taskFor(context, assignment, guidance);
    const ending = await converse<Submission, null>(context, {
      path,
      role: { name: "fixer", tools, submit: rework?.onIntended ? submitOrAnswer : submit, commandIn: ({ run }) => run },
      settings,
      briefing: briefing.text,
      task,
      images: briefing.images,
      workspace,
      review,
    });
    const stopped = ending.kind === "accepted" ? null : ending;
    // Judging is free, and a fixer that was stopped may have had the fix in hand.
    if (stopped) tries.push({ summary: null, title: null, verdict: await judgeWorkspace(`${path}/unsubmitted`, []) });
    return { number, intention, stopped, ...tries.reduce(better) };
  } finally {
    await workspace.close();
  }
};

/** Rejected patches have no tree of their own, and differ in why they were rejected. */
function isSame(a: Verdict, b: Verdict): boolean {
  return a.tree === b.tree && a.findings[0]?.text === b.findings[0]?.text;
}

function better(earlier: Try, later: Try): Try {
  return later.verdict.result !== "failed" || scoreOf(later.verdict) > scoreOf(earlier.verdict) ? later : earlier;
}

async function taskFor(
  context: JudgingContext,
  { briefing, report, reproduction }: Assignment,
  { intention, history, rework }: Guidance,
): Promise<string> {
  const suspects = report.locations.filter((path) => !reproduction?.files.includes(path) || mayHoldInlineTests(path));
  return prompt("fixer", "task", {
    subjects: briefing.subjects.slice(0, 6),
    report,
    reproduction: reproduction && { ...reproduction, diff: diffOf(reproduction.patch) },
    sources: rework ? [] : await codeAtFault(context, suspects, report),
    guidance: await briefing.guidanceAbove(suspects),
    intention,
    history,
    rework: rework && { ...rework, diff: await changeOf(context, rework.patch, reproduction) },
  });
}
