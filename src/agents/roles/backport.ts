import { z } from "zod";
import type { Stop } from "../../core/attempt.js";
import { codeList } from "../../core/markdown/safe.js";
import { feedbackOn, type Verdict } from "../../core/verdict.js";
import type { Baselines } from "../../judge/baseline.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import { type Briefing, literal } from "../briefing/briefing.js";
import { rejection } from "../judging/candidate.js";
import { type Merging, unresolved } from "../judging/conflicts.js";
import type { RunContext } from "../loop/context.js";
import { converse, type Review } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import { captureWork, openForWork } from "../prepare/agent-work.js";
import { protection } from "../prepare/protected.js";
import { toolkit } from "../tools/toolkit.js";
import { Workspace } from "../tools/workspace.js";

export interface ConflictedPick extends Merging {
  /** It holds git's markers. */
  tree: string;
  /** The change, as it was merged. */
  diff: string;
  briefing: Briefing;
  /** `path` is the verdict's place in the journal. */
  judge(tree: string, path: string): Promise<Verdict>;
}

export type ResolvedPick = { kind: "submitted"; summary: string; verdict: Verdict } | Stop;

const submission = z.object({ summary: z.string() });
const MOST_RETURNS = 2;

/** The fixer resolves a cherry-pick's conflicts. A failing verdict goes back to it a few times. */
export async function resolvePick(
  context: RunContext,
  baselines: Baselines,
  pick: ConflictedPick,
): Promise<ResolvedPick> {
  const { repository, config } = context;
  const { briefing, conflicts } = pick;
  const workspace = new Workspace(context.journal, async () =>
    openForWork(context, await patchOf(context, pick.tree), "commit"),
  );
  const fromPick = { ...context, base: pick.tree };
  let returns = 0;

  async function judgeWorkspace(at: string): Promise<Verdict> {
    const captured = await workspace.step("capture", `${at}/patch`, async (sandbox) => ({
      ...(await captureWork(fromPick, sandbox, { meant: [], baselines, reproduction: null })),
      keep: [],
    }));
    if (captured.kind === "refused")
      return rejection(context, { text: "The patch could not be taken.", output: captured.reason });
    const worked = await treeOf(fromPick, captured.patch);
    const edits = await repository.changes(pick.tree, worked);
    // A backport needs no file that neither side has, so a new one is scratch.
    const original = new Set((await repository.listFiles(pick.parents[0])).map(({ path }) => path));
    const paths = edits.filter(({ path, status }) => status !== "added" || original.has(path)).map(({ path }) => path);
    const tree = await repository.overlay(pick.tree, worked, paths);
    const marked = await unresolved(repository, tree, pick);
    const objection = marked.length > 0 ? `Conflicts remain in ${codeList(marked, 8)}.` : protection(config, paths);
    return objection ? rejection(context, { text: objection }) : pick.judge(tree, `${at}/verdict`);
  }

  async function review({ summary }: z.infer<typeof submission>, at: string): Promise<Review<ResolvedPick>> {
    const verdict = await judgeWorkspace(at);
    if (verdict.result !== "failed" || returns++ >= MOST_RETURNS)
      return { kind: "accepted", result: { kind: "submitted", summary, verdict } };
    return {
      kind: "returned",
      feedback: prompt("fixer", "returned", { feedback: feedbackOn(verdict, 6000), leftOut: [] }),
    };
  }

  try {
    const ending = await converse(context, {
      path: "backport",
      role: {
        name: "fixer",
        system: prompt("backport", "system"),
        tools: toolkit(context, briefing),
        submit: { name: "submit_patch", description: prompt("backport", "submit"), schema: submission },
      },
      settings: config.agents.fixer,
      task: prompt("backport", "task", { diff: literal(pick.diff, 16_000), conflicts }),
      briefing: briefing.text,
      workspace,
      review,
    });
    return ending.kind === "accepted" ? ending.result : ending;
  } finally {
    await workspace.close();
  }
}
