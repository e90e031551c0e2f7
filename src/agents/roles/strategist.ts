import { z } from "zod";
import type { Attempt } from "../../core/attempt.js";
import { standingIn } from "../../core/challenge.js";
import { ExplainedError } from "../../core/errors.js";
import type { Capped } from "../../core/spend.js";
import { clip, oneLine, some } from "../../core/text.js";
import { feedbackOn, scoreOf } from "../../core/verdict.js";
import type { ModelContext } from "../loop/context.js";
import { converse } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import type { Assignment } from "../pipeline.js";

const submission = z.object({ intentions: z.array(z.string()) });

const strategist: Role<z.infer<typeof submission>> = {
  name: "strategist",
  tools: [],
  submit: { name: "submit_intentions", schema: submission },
};

const STEPS = 3;
/** As many as any provider embeds in one request. */
const MOST_INTENTIONS = 96;
/** An intention reaches the fixer word for word or not at all. */
const LONGEST_INTENTION = 4000;
const TOLD_IN_FULL = 5;

export interface Situation {
  assignment: Assignment;
  attempts: Attempt[];
  /** Intentions that earlier runs tried in vain. */
  earlier: string[];
}

/** Asks the fixer's model for strategies that differ from each other and from all that has failed. */
export async function proposeIntentions(
  context: ModelContext,
  path: string,
  { assignment: { briefing, report, reproduction }, attempts, earlier }: Situation,
): Promise<string[] | Capped> {
  const { agents, search } = context.config;
  const ending = await converse(context, {
    path,
    role: strategist,
    settings: { ...agents.fixer, steps: STEPS },
    task: prompt("strategist", "task", {
      briefing: briefing.text,
      report,
      reproduction,
      history: historyOf(attempts),
      earlier: earlier.map((intention) => oneLine(intention, 400)),
      count: search.pool_size,
    }),
    async review({ intentions }) {
      const usable = intentions.map((text) => text.trim()).filter((text) => text && text.length <= LONGEST_INTENTION);
      if (usable.length === 0) return { kind: "returned", feedback: prompt("strategist", "returned") };
      return { kind: "accepted", result: [...new Set(usable)].slice(0, MOST_INTENTIONS) };
    },
  });
  if (ending.kind === "accepted") return ending.result;
  if (ending.kind === "capped") return ending;
  throw new ExplainedError("The model proposed no strategy. Try another under `agents.fixer.model`.");
}

/** What attempts did and how they failed. In a long search, only the best and the latest keep their test output. */
export function historyOf(attempts: Attempt[]): string {
  const [best] = attempts.toSorted((a, b) => scoreOf(b.verdict) - scoreOf(a.verdict));
  const inFull = new Set([best, ...attempts.slice(-TOLD_IN_FULL)]);
  const told = attempts.map((attempt) => {
    const { number, intention, summary, verdict, stopped } = attempt;
    if (!inFull.has(attempt))
      return prompt("strategist", "attempt-in-brief", { number, approach: oneLine(intention ?? summary ?? "", 200) });
    const paths = verdict.changes.map(({ path }) => path);
    return prompt("strategist", "attempt", {
      number,
      intention: intention && clip(intention, 600),
      summary: summary && clip(summary, 400),
      stopped,
      files: some(paths, 8),
      feedback: [feedbackOn(verdict, 1400), ...challengedWith(attempt)].join("\n\n"),
    });
  });
  return told.join("\n\n");
}

/** The tests that a challenge broke the attempt with, and how they fail. */
function challengedWith({ challenge }: Attempt): string[] {
  return (challenge?.findings ?? []).flatMap((finding) =>
    standingIn(finding)
      .slice(0, 1)
      .map(({ message }) => [clip(finding.summary, 400), clip(finding.test, 1000), clip(message, 600)].join("\n")),
  );
}
