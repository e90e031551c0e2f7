import { type Configuration, INCUMBENT } from "./configuration.js";
import type { TrialExecutor } from "./executor.js";
import type { NamedTask } from "./problem.js";
import type { Claim, Decision, HoldoutTest, ReasonNotAdopted } from "./result.js";
import { compare, type MeasuredConfiguration, scoreOf } from "./scores.js";
import { leastGain, signTest } from "./sign-test.js";

export interface Challenger {
  configuration: Configuration;
  claim: Claim;
}

export const LEAST_HOLDOUT = 10;
const LEAST_SAVING = 0.15;
const SIGNIFICANCE = 0.05;
const BEARABLE_LOSS = 0.1;
/** The race's winners were picked for looking good, so what it shows must be stronger than usual to be believed. */
const CONVINCING = 0.01;

/** The one claim to test, from the race alone. The elites come best first. */
export function challengeOf(
  elites: MeasuredConfiguration[],
  incumbent: MeasuredConfiguration,
  tasks: NamedTask[],
): Challenger | null {
  const rivals = elites.map((elite) => ({ ...elite, ...compare(elite, incumbent, tasks) }));
  const strongest = rivals.find(({ wins, losses }) => wins > losses);
  const [cheapest] = rivals
    .filter(({ wins, losses, saving }) => wins >= losses && saving >= LEAST_SAVING)
    .sort((a, b) => b.saving - a.saving);

  const surelyBetter = strongest && signTest(strongest.wins, strongest.losses) <= CONVINCING;
  const surelyCheaper = cheapest && signTest(cheapest.cheaper, cheapest.dearer) <= CONVINCING;
  if (strongest && (surelyBetter || !surelyCheaper)) return { configuration: strongest.configuration, claim: "better" };
  return cheapest ? { configuration: cheapest.configuration, claim: "cheaper" } : null;
}

/** Runs both sides afresh, and looks once, at the end. */
export async function testOnHoldout<Mined extends NamedTask>(
  { configuration, claim }: Challenger,
  holdout: Mined[],
  executor: TrialExecutor<Mined>,
): Promise<Decision> {
  const challenger: MeasuredConfiguration = { configuration, measures: new Map() };
  const incumbent: MeasuredConfiguration = { configuration: INCUMBENT, measures: new Map() };
  const tasks: NamedTask[] = [];
  for (const [at, task] of holdout.entries()) {
    // Whoever goes second may find the provider's cache warm.
    const sides = at % 2 === 0 ? [challenger, incumbent] : [incumbent, challenger];
    if (await executor.run(task, sides, "holdout")) tasks.push(task);
    if (executor.outOfMoney) return { kind: "untested", reason: { kind: "out-of-money" } };
  }
  if (tasks.length < LEAST_HOLDOUT) return { kind: "untested", reason: { kind: "too-many-dropped" } };

  const { wins, losses, cheaper, dearer, saving } = compare(challenger, incumbent, tasks);
  const test: HoldoutTest = {
    claim,
    challenger: scoreOf(challenger, tasks),
    incumbent: scoreOf(incumbent, tasks),
    b: wins,
    c: losses,
    p: claim === "better" ? signTest(wins, losses) : signTest(cheaper, dearer),
    saving,
    leastGain: leastGain(wins, losses, tasks.length),
  };
  const reason = refusalOf(test);
  return reason ? { kind: "refused", test, reason } : { kind: "adopted", test };
}

function refusalOf(test: HoldoutTest): ReasonNotAdopted | null {
  if (test.p > SIGNIFICANCE) return "not-significant";
  if (test.claim === "better") return null;
  if (test.saving < LEAST_SAVING) return "small-saving";
  return test.leastGain > -BEARABLE_LOSS ? null : "may-resolve-fewer";
}
