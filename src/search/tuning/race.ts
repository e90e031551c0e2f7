import type { TrialExecutor } from "./executor.js";
import type { NamedTask } from "./problem.js";
import type { SampledConfiguration, Sampler } from "./sampler.js";
import { compare, ranked, shortlist } from "./scores.js";
import { signTest } from "./sign-test.js";

export interface RaceSetup<Mined extends NamedTask> {
  /** Shuffled. */
  tasks: Mined[];
  sampler: Sampler;
  executor: TrialExecutor<Mined>;
  /** The trials that are left once a test of this configuration is set aside. */
  room(leader: SampledConfiguration): number;
}

/** Who is left, best first, and the tasks that all of them and the incumbent have run. */
export interface RaceResult {
  elites: SampledConfiguration[];
  tasks: NamedTask[];
}

interface Round {
  newcomers: SampledConfiguration[];
  trials: number;
  places: number;
}

export const LEAST_ROUND_TRIALS = 30;
const TRIALS_PER_CANDIDATE = 12;
const WARM_UP_TASKS = 3;
/** No configuration is dropped on fewer tasks than this. */
const LEAST_TASKS = 5;
/** A better but dearer configuration often ties on the first few tasks, so cost drops none until this many. */
const ENOUGH_TASKS = 10;
const DROP_AT = 0.1;

/** Iterated racing, after irace (López-Ibáñez et al.): each round adds newcomers near the last one's elites. */
export async function race<Mined extends NamedTask>(setup: RaceSetup<Mined>): Promise<RaceResult> {
  const { sampler, executor } = setup;
  // The rounds are sized by what a trial really costs.
  for (const task of setup.tasks.slice(0, WARM_UP_TASKS)) await executor.run(task, [sampler.incumbent], "race");

  const places = Math.floor(2 + Math.log2(sampler.space.length));
  const rounds = Math.max(1, Math.min(places, Math.floor(setup.room(sampler.incumbent) / (2 * LEAST_ROUND_TRIALS))));
  let result: RaceResult = { elites: [sampler.incumbent], tasks: [] };
  for (let round = 0; round < rounds && !executor.outOfMoney; round++) {
    const { elites } = result;
    const trials = Math.floor(setup.room(elites[0] as SampledConfiguration) / (rounds - round));
    if (trials <= 0) break;
    const count = Math.max(1, Math.floor(trials / TRIALS_PER_CANDIDATE) - elites.length);
    const newcomers = round === 0 ? sampler.anywhere(count) : sampler.near(elites, count, round / rounds);
    result = await runRound(setup, result, { newcomers, trials, places });
  }
  return { ...result, tasks: result.tasks.filter((task) => !executor.dropped.has(task)) };
}

async function runRound<Mined extends NamedTask>(
  setup: RaceSetup<Mined>,
  before: RaceResult,
  round: Round,
): Promise<RaceResult> {
  const { sampler, executor } = setup;
  const { trials, places } = round;
  const began = executor.trials;
  const starters = [...before.elites, ...round.newcomers];
  const tasks: NamedTask[] = [];
  let survivors = starters;

  for (const task of setup.tasks.filter((each) => !executor.dropped.has(each))) {
    // The incumbent runs on even when beaten: the claim and the report are measured against it.
    const candidates = [...new Set([sampler.incumbent, ...survivors])];
    const pending = candidates.filter(({ measures }) => !measures.has(task)).length;
    const left = Math.min(began + trials - executor.trials, setup.room(survivors[0] as SampledConfiguration));
    if (pending > left || executor.outOfMoney) break;
    if (await executor.run(task, candidates, "race")) tasks.push(task);
    if (tasks.length < LEAST_TASKS) continue;

    // Yes-or-no results drop few configurations by themselves. Narrowing steadily lets the last few be told apart.
    const width = Math.ceil(starters.length * (places / starters.length) ** ((executor.trials - began) / trials));
    const unmatched = tasks.length < before.tasks.length ? before.elites : [];
    survivors = [...new Set([...shortlist(unbeaten(survivors, tasks), tasks, width), ...unmatched])];
    if (survivors.length === 1 && tasks.length >= Math.max(ENOUGH_TASKS, before.tasks.length)) break;
  }
  return tasks.length < LEAST_TASKS ? before : { elites: shortlist(survivors, tasks, places), tasks };
}

/** Less those that the leader beats on resolved, or matches on every task for less. */
function unbeaten(candidates: SampledConfiguration[], tasks: NamedTask[]): SampledConfiguration[] {
  const leader = ranked(candidates, tasks)[0] as SampledConfiguration;
  return candidates.filter((candidate) => {
    const { wins, losses, cheaper, dearer } = compare(leader, candidate, tasks);
    if (signTest(wins, losses) <= DROP_AT) return false;
    return losses > 0 || tasks.length < ENOUGH_TASKS || signTest(cheaper, dearer) > DROP_AT;
  });
}
