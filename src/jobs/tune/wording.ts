import { count, dollars } from "../../core/text.js";
import type { LimitDecision } from "../../search/tuning/limits.js";
import type { HoldoutTest, NoTest, ReasonNotAdopted } from "../../search/tuning/result.js";

const percent = (share: number): string => `${Math.round(share * 100)}%`;

export const REFUSALS: Record<ReasonNotAdopted, string> = {
  "not-significant": "That could be chance: a change needs p ≤ 0.05.",
  "small-saving": "A saving needs to be 15% or more.",
  "may-resolve-fewer": "That does not rule out resolving 10 in 100 fewer issues.",
};

export function describeTest({ claim, challenger, b, c, p, saving }: HoldoutTest): string {
  const chance = `p = ${p < 0.0001 ? p.toExponential(1) : p.toFixed(4)}`;
  const alone = `the challenger alone resolved b = ${b} and the incumbent alone c = ${c}`;
  const cost = `cost ${percent(Math.abs(saving))} ${saving < 0 ? "more" : "less"}`;
  const tasks = `Of ${count(challenger.tasks, "held-out task")},`;
  return claim === "better"
    ? `${tasks} ${alone} (${chance}), and the challenger ${cost}.`
    : `${tasks} ${alone}, and the challenger ${cost} (${chance}).`;
}

export function describeNoTest(reason: NoTest): string {
  switch (reason.kind) {
    case "nothing-to-tune":
      return "The settings files fix every key that could be tuned. Remove one to have it tuned.";
    case "too-few-tasks":
      return `A test needs ${reason.needed} tasks, and ${reason.tasks} could be used.`;
    case "holdout-used":
      return `The newest tasks have been used for a test. Another needs ${reason.needed} new ones, and has ${reason.fresh}.`;
    case "budget-too-small":
      return `The smallest tuning takes ${count(reason.neededTrials, "trial")} and about ${dollars(reason.neededUsd)}, which is more than is left of \`tuning.usd_per_month\`.`;
    case "incumbent-won":
      return "No configuration in the race resolved more than the settings in force, or as much for clearly less.";
    case "out-of-money":
      return "`tuning.usd_per_month` ran out before the test was over. The race's trials are kept for the next tuning.";
    case "too-many-dropped":
      return "Faults of the provider or the sandbox left too few tasks to judge by.";
  }
}

export function describeLimit(decision: LimitDecision): string {
  const amount = (value: number): string => (decision.key === "budget.usd_per_issue" ? dollars(value) : `${value}`);
  if (decision.kind === "lowered") {
    const { from, to, successes, most, saved, used } = decision;
    return `Lowered from ${amount(from)} to ${amount(to)}. None of ${successes} merged fixes needed over ${amount(most)}, and ${percent(saved / used)} would have been saved.`;
  }
  if (decision.kind === "raised") {
    const why =
      decision.reason === "hit-often"
        ? `${decision.hits} of the last ${decision.runs} runs hit it.`
        : `A merged fix needed ${amount(decision.most)}.`;
    return `Raised from ${amount(decision.from)} to ${amount(decision.to)}. ${why}`;
  }
  const kept = `Kept at ${amount(decision.from)}.`;
  switch (decision.reason) {
    case "too-few-successes":
      return `${kept} Lowering it takes ${decision.needed} merged fixes, and there have been ${decision.successes}.`;
    case "written":
      return `${kept} A settings file sets it.`;
    case "little-to-save":
      return `${kept} A lower limit would save little.`;
    case "was-too-tight":
      return `${kept} A lower limit has proved too tight.`;
  }
}
