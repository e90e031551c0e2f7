import { z } from "zod";
import type { Attempt } from "../../core/attempt.js";
import type { ModelContext } from "../loop/context.js";
import { converse } from "../loop/converse.js";
import { diffOf, prompt } from "../loop/prompts.js";
import type { Assignment } from "../pipeline.js";

const STEPS = 2;

/** The reviewer's choice among patches that the measurements cannot tell apart; null when it makes none. */
export async function breakTie(
  context: ModelContext,
  { briefing, report }: Assignment,
  tied: Attempt[],
): Promise<{ attempt: Attempt; reason: string } | null> {
  const patches = tied.map(({ number, verdict }) => ({ number, diff: diffOf(verdict.patch) }));
  const ending = await converse(context, {
    path: "select/reviewer",
    role: {
      name: "reviewer",
      system: prompt("review", "system", { name: "reviewer", concern: prompt("review", "reviewer") }),
      tools: [],
      submit: { name: "submit_choice", schema: z.object({ attempt: z.int(), reason: z.string() }) },
      optional: true,
    },
    settings: { ...context.config.agents.reporter, steps: STEPS },
    task: prompt("review", "tie", { briefing: briefing.text, report, patches }),
    async review({ attempt: chosen, reason }) {
      const attempt = tied.find(({ number }) => number === chosen);
      return { kind: "accepted", result: attempt ? { attempt, reason } : null };
    },
  });
  return ending.kind === "accepted" ? ending.result : null;
}
