import { z } from "zod";
import type { Reproduction } from "../../core/report.js";
import type { Capped } from "../../core/spend.js";
import { clip } from "../../core/text.js";
import type { Baselines } from "../../judge/baseline.js";
import { openPatched } from "../../judge/trees.js";
import { checkClaim, claimSchema } from "../judging/claimed-test.js";
import type { Reproduced } from "../judging/reproduce.js";
import type { RunContext } from "../loop/context.js";
import { converse, type Review } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import type { Assignment, Ruling } from "../pipeline.js";
import { bash } from "../tools/bash.js";
import { edit } from "../tools/edit.js";
import { Workspace } from "../tools/workspace.js";

const submission = z.object({
  decision: z.enum(["uphold", "revise"]),
  reason: z.string().min(1),
  reproduction: claimSchema.optional(),
  summary: z.string().optional(),
});
type Submission = z.infer<typeof submission>;

const STEPS = 15;
const MOST_REFUSALS = 2;

/** The reporter weighs the fixer's evidence. It is not shown the fixer's patch, so it cannot fit the test to that. */
export async function hearDispute(
  context: RunContext,
  baselines: Baselines,
  { briefing, report, reproduction: disputed }: Assignment & { reproduction: Reproduction },
  evidence: string,
): Promise<Ruling | Capped> {
  const workspace = new Workspace(context.journal, () => openPatched(context, disputed.patch));
  let refusals = 0;
  let doubted: Reproduced | undefined;

  async function review(submitted: Submission, path: string): Promise<Review<Ruling>> {
    const { decision, reason, summary, reproduction: claimed = disputed } = submitted;
    if (decision === "uphold") return { kind: "accepted", result: { kind: "upheld", reason } };
    const { result, untaken } = await checkClaim(context, baselines, { workspace, path, claimed, earlier: doubted });
    const refuse = (why: string, output = ""): Review<Ruling> =>
      refusals++ < MOST_REFUSALS
        ? { kind: "returned", feedback: prompt("dispute", "refused", { reason: why, output, untaken }) }
        : { kind: "accepted", result: { kind: "unanswered" } };
    if (result.kind === "refused") return refuse(result.reason, result.output);

    const { reproduction } = result;
    const objection = objectionTo(reproduction, disputed);
    if (objection) return refuse(prompt("dispute", objection));
    if (result.doubt && !doubted) {
      doubted = result;
      return { kind: "returned", feedback: prompt("reporter", "doubted", result.doubt) };
    }
    const corrected = { ...report, summary: summary?.trim() || report.summary };
    return { kind: "accepted", result: { kind: "revised", reason, report: corrected, reproduction } };
  }

  const role: Role<Submission> = {
    name: "reporter (dispute)",
    system: prompt("dispute", "system"),
    tools: [bash, edit],
    submit: { name: "submit_ruling", schema: submission },
    optional: true,
  };
  try {
    const ending = await converse(context, {
      path: "dispute/reporter",
      role,
      settings: { ...context.config.agents.reporter, steps: STEPS },
      briefing: briefing.text,
      task: prompt("dispute", "task", { report, disputed, evidence: clip(evidence, 6000) }),
      images: briefing.images,
      workspace,
      review,
    });
    if (ending.kind === "accepted") return ending.result;
    return ending.kind === "capped" ? ending : { kind: "unanswered" };
  } finally {
    await workspace.close();
  }
}

/** A revision corrects what is asserted, and may not prove less. The answer names a section of prompts/dispute.md. */
function objectionTo(revised: Reproduction, disputed: Reproduction): string | undefined {
  const cases = ({ failing, passing }: Reproduction): number => failing.length + passing.length;
  if (revised.patch === disputed.patch && revised.command === disputed.command) return "unchanged";
  if (disputed.byName && !revised.byName) return "nameless";
  return cases(revised) < cases(disputed) ? "fewer-cases" : undefined;
}
