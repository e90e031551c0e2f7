import { mean, shuffle } from "simple-statistics";
import { seeded } from "../random.js";
import { TrialExecutor } from "./executor.js";
import { challengeOf, LEAST_HOLDOUT, testOnHoldout } from "./holdout.js";
import type { NamedTask, Problem } from "./problem.js";
import { LEAST_ROUND_TRIALS, race } from "./race.js";
import type { Decision, Estimate, NoTest, Tuning, TuningObstacle } from "./result.js";
import { narrowed, Sampler } from "./sampler.js";
import { type MeasuredConfiguration, ranked, scoreOf } from "./scores.js";
import type { Space } from "./space.js";

type Proposal<Mined extends NamedTask> = Omit<Problem<Mined>, "trial">;

interface Plan<Mined extends NamedTask> {
  training: Mined[];
  holdout: Mined[];
  space: Space;
}

/** A test that runs out of money wastes the race too, so more than its expected cost is set aside. */
const COST_MARGIN = 1.25;

/** Races configurations on the older tasks, then tests one claim for one challenger, once, on the newest third. */
export async function tune<Mined extends NamedTask>(problem: Problem<Mined>): Promise<Tuning> {
  const plan = planOf(problem);
  const obstacle = obstacleTo(plan, problem);
  if (obstacle) {
    return { ...untested(obstacle), ...outlineOf(plan), dropped: [], configurations: 0, trials: 0, usd: 0, elites: [] };
  }

  const random = seeded(`${problem.seed} race`);
  const sampler = new Sampler(plan.space, random);
  const executor = new TrialExecutor(problem);
  const room = (challenger: MeasuredConfiguration, margin = COST_MARGIN): number => {
    const pair = usdPerTrial(sampler.incumbent, problem) + usdPerTrial(challenger, problem);
    return executor.room({ trials: 2 * plan.holdout.length, usd: plan.holdout.length * pair * margin });
  };
  const { elites, tasks } = await race({ tasks: shuffle(plan.training, random.uniform), sampler, executor, room });

  async function decide(): Promise<Decision> {
    if (executor.outOfMoney) return untested({ kind: "out-of-money" });
    if (tasks.length === 0) return untested({ kind: executor.dropped.size > 0 ? "too-many-dropped" : "out-of-money" });
    const affordable = elites.filter((elite) => room(elite, 1) >= 0);
    const challenge = challengeOf(affordable, sampler.incumbent, tasks);
    if (challenge) return testOnHoldout(challenge, plan.holdout, executor);
    return untested({ kind: challengeOf(elites, sampler.incumbent, tasks) ? "out-of-money" : "incumbent-won" });
  }

  const shown = tasks.length > 0 ? ranked([...new Set([sampler.incumbent, ...elites])], tasks) : [];
  return {
    ...(await decide()),
    ...outlineOf(plan),
    dropped: idsOf([...executor.dropped]),
    configurations: sampler.size,
    trials: executor.trials,
    usd: executor.usd,
    elites: shown.map((elite) => scoreOf(elite, tasks)),
  };
}

/** What `tune` would do with this problem, at the guessed cost of a trial. */
export function estimate<Mined extends NamedTask>(problem: Proposal<Mined>): Estimate {
  const plan = planOf(problem);
  const reason = obstacleTo(plan, problem);
  if (reason) return { kind: "blocked", reason };
  const { budget } = problem;
  const tested = 2 * plan.holdout.length;
  const configurations = plan.space.reduce((total, { options }) => total * options.length, 1);
  const paidFor = (budget.usd - budget.mostUsdPerTrial) / budget.usualUsdPerTrial || budget.trials;
  const trials = Math.floor(Math.min(budget.trials, paidFor, configurations * plan.training.length + tested));
  return { kind: "ready", ...outlineOf(plan), trials, usd: trials * budget.usualUsdPerTrial };
}

function planOf<Mined extends NamedTask>({ tasks, space, seed }: Proposal<Mined>): Plan<Mined> {
  const older = tasks.length - Math.floor(tasks.length / 3);
  return { training: tasks.slice(0, older), holdout: tasks.slice(older), space: narrowed(space, seeded(seed)) };
}

function obstacleTo<Mined extends NamedTask>(
  { holdout, space }: Plan<Mined>,
  problem: Proposal<Mined>,
): TuningObstacle | null {
  const { tasks, budget, lastHoldout } = problem;
  if (space.length === 0) return { kind: "nothing-to-tune" };
  if (holdout.length < LEAST_HOLDOUT) return { kind: "too-few-tasks", tasks: tasks.length, needed: 3 * LEAST_HOLDOUT };

  const fresh = holdout.filter(({ id }) => !lastHoldout.includes(id)).length;
  const needed = Math.ceil(holdout.length / 2);
  if (fresh < needed) return { kind: "holdout-used", fresh, needed };

  const tested = 2 * holdout.length;
  const neededTrials = tested + LEAST_ROUND_TRIALS;
  const neededUsd = (tested * COST_MARGIN + LEAST_ROUND_TRIALS) * budget.usualUsdPerTrial + budget.mostUsdPerTrial;
  const fits = budget.trials >= neededTrials && budget.usd >= neededUsd;
  return fits ? null : { kind: "budget-too-small", neededUsd, neededTrials };
}

function usdPerTrial({ measures }: MeasuredConfiguration, { budget }: Proposal<NamedTask>): number {
  return measures.size > 0 ? mean([...measures.values()].map(({ usd }) => usd)) : budget.usualUsdPerTrial;
}

function untested(reason: NoTest): Decision {
  return { kind: "untested", reason };
}

function outlineOf({ training, holdout, space }: Plan<NamedTask>): Pick<Tuning, "training" | "holdout" | "parameters"> {
  return { training: idsOf(training), holdout: idsOf(holdout), parameters: space.map(({ name }) => name) };
}

function idsOf(tasks: NamedTask[]): string[] {
  return tasks.map(({ id }) => id);
}
