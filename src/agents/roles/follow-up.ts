import { z } from "zod";
import type { Stop } from "../../core/attempt.js";
import { describeLeftOut, isUnexpected, type LeftOut } from "../../core/left-out.js";
import { feedbackOn } from "../../core/verdict.js";
import type { Baselines } from "../../judge/baseline.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import { type Judged, judgeRevision } from "../judging/revision.js";
import type { RunContext } from "../loop/context.js";
import { converse, type Review } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import { captureWork, openForWork } from "../prepare/agent-work.js";
import { fromRoot } from "../prepare/capture.js";
import { toolkit } from "../tools/toolkit.js";
import { Workspace } from "../tools/workspace.js";
import { type FollowUpTask, taskText } from "./follow-up-task.js";

const submission = z.object({
  summary: z.string(),
  title: z.string().optional(),
  commit_body: z.string().optional(),
  commit_limit: z.coerce.number().optional(),
  pull_request: z.object({ title: z.string().optional(), description: z.string().optional() }).optional(),
  replies: z.array(z.object({ thread: z.coerce.number(), reply: z.string(), done: z.boolean().optional() })).optional(),
  reproduction: z.object({ files: z.array(z.string()), command: z.string().min(1) }).optional(),
  keep: z.array(z.string()).optional(),
});
type Submission = z.infer<typeof submission>;

/** The model's own words, and whatever of its work could not be taken. */
export type Said = Omit<Submission, "reproduction" | "keep"> & { leftOut: LeftOut[] };

/** `judged` is null when it changed nothing, and there was nothing else to judge. */
export type Revised = { kind: "submitted"; said: Said; judged: Judged | null } | Stop;

const MOST_RETURNS = 2;

/** An agent starts from the pull request's branch, and deals with all that is asked at once. */
export async function revise(context: RunContext, baselines: Baselines, task: FollowUpTask): Promise<Revised> {
  const { revisionBase, briefing, failing } = task;
  const { start } = revisionBase;
  const workspace = new Workspace(context.journal, async () =>
    openForWork(context, await patchOf(context, start), "commit"),
  );
  // Only its own changes are taken and formatted, so that people's files come through as they are.
  const fromStart = { ...context, base: start };
  let returns = 0;
  let toldOfSpoiling = false;
  let toldOfLeftOut = false;

  async function review(submitted: Submission, at: string): Promise<Review<Revised>> {
    const { keep: named = [], reproduction: claimed, ...said } = submitted;
    const reproduction = revisionBase.frozen?.reproduction ?? null;
    const captured = await workspace.step("capture", `${at}/patch`, async (sandbox) => {
      const claim = claimed && {
        files: claimed.files.map((path) => fromRoot(sandbox, path)),
        command: claimed.command.replaceAll(sandbox.root, "."),
      };
      const keep = [...named.map((path) => fromRoot(sandbox, path)), ...(claim?.files ?? [])];
      return { ...(await captureWork(fromStart, sandbox, { meant: keep, baselines, reproduction })), keep, claim };
    });
    if (captured.kind === "refused") return returned(captured.reason, []);
    if (!toldOfLeftOut && captured.leftOut.some(isUnexpected)) {
      toldOfLeftOut = true;
      return {
        kind: "returned",
        feedback: prompt("fixer", "left-out", { leftOut: describeLeftOut(captured.leftOut) }),
      };
    }

    const accepted = (judged: Judged | null): Review<Revised> => ({
      kind: "accepted",
      result: { kind: "submitted", said: { ...said, leftOut: captured.leftOut }, judged },
    });
    if (!captured.patch && !captured.claim && !revisionBase.merging && !failing) return accepted(null);
    const tree = await treeOf(fromStart, captured.patch);
    const judged = await judgeRevision(context, baselines, revisionBase, at, { ...captured, tree });
    const { verdict, spoiled } = judged;
    if (spoiled && !toldOfSpoiling) {
      toldOfSpoiling = true;
      return { kind: "returned", feedback: prompt("follow-up", "spoiled", spoiled) };
    }
    if (verdict.result !== "failed" || returns++ >= MOST_RETURNS) return accepted(judged);
    return returned(feedbackOn(verdict, 6000), verdict.leftOut);
  }

  try {
    const ending = await converse(context, {
      path: "follow-up",
      role: {
        name: "follow-up",
        tools: toolkit(context, briefing),
        submit: { name: "submit_patch", description: prompt("follow-up", "submit"), schema: submission },
      },
      settings: context.config.agents.fixer,
      task: await taskText(context, task),
      images: briefing.images,
      workspace,
      review,
    });
    return ending.kind === "accepted" ? ending.result : ending;
  } finally {
    await workspace.close();
  }
}

function returned(feedback: string, leftOut: LeftOut[]): Review<Revised> {
  return { kind: "returned", feedback: prompt("fixer", "returned", { feedback, leftOut: describeLeftOut(leftOut) }) };
}
