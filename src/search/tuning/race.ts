import { compare, ranked, shortlist } from "./entrant.js";
import type { Field, Racer } from "./field.js";
import type { NamedTask } from "./problem.js";
import type { Referee } from "./referee.js";
import { signTest } from "./sign-test.js";

export interface Course<Mined extends NamedTask> {
  /** Shuffled. */
  tasks: Mined[];
  field: Field;
  referee: Referee<Mined>;
  /** The trials that are left once a test of this runner is set aside. */
  room(leader: Racer): number;
}

/** Who is left, best first, and the tasks that all of them and the incumbent have run. */
export interface Finish {
  elites: Racer[];
  tasks: NamedTask[];
}

interface Heat {
  newcomers: Racer[];
  trials: number;
  places: number;
}

export const LEAST_HEAT_TRIALS = 30;
const TRIALS_PER_RUNNER = 12;
const WARM_UP_TASKS = 3;
/** No runner is dropped on fewer tasks than this. */
const LEAST_TASKS = 5;
/** A better but dearer runner often ties on the first few tasks, so cost drops none until this many. */
const ENOUGH_TASKS = 10;
const DROP_AT = 0.1;

/** Iterated racing, after irace (López-Ibáñez et al.): each heat adds newcomers near the last one's elites. */
export async function race<Mined extends NamedTask>(course: Course<Mined>): Promise<Finish> {
  const { field, referee } = course;
  // The heats are sized by what a trial really costs.
  for (const task of course.tasks.slice(0, WARM_UP_TASKS)) await referee.run(task, [field.incumbent], "race");

  const places = Math.floor(2 + Math.log2(field.space.length));
  const heats = Math.max(1, Math.min(places, Math.floor(course.room(field.incumbent) / (2 * LEAST_HEAT_TRIALS))));
  let finish: Finish = { elites: [field.incumbent], tasks: [] };
  for (let heat = 0; heat < heats && !referee.outOfMoney; heat++) {
    const { elites } = finish;
    const trials = Math.floor(course.room(elites[0] as Racer) / (heats - heat));
    if (trials <= 0) break;
    const count = Math.max(1, Math.floor(trials / TRIALS_PER_RUNNER) - elites.length);
    const newcomers = heat === 0 ? field.anywhere(count) : field.near(elites, count, heat / heats);
    finish = await runHeat(course, finish, { newcomers, trials, places });
  }
  return { ...finish, tasks: finish.tasks.filter((task) => !referee.dropped.has(task)) };
}

async function runHeat<Mined extends NamedTask>(course: Course<Mined>, before: Finish, heat: Heat): Promise<Finish> {
  const { field, referee } = course;
  const { trials, places } = heat;
  const began = referee.trials;
  const starters = [...before.elites, ...heat.newcomers];
  const tasks: NamedTask[] = [];
  let survivors = starters;

  for (const task of course.tasks.filter((each) => !referee.dropped.has(each))) {
    // The incumbent runs on even when beaten: the claim and the report are measured against it.
    const runners = [...new Set([field.incumbent, ...survivors])];
    const pending = runners.filter(({ measures }) => !measures.has(task)).length;
    const left = Math.min(began + trials - referee.trials, course.room(survivors[0] as Racer));
    if (pending > left || referee.outOfMoney) break;
    if (await referee.run(task, runners, "race")) tasks.push(task);
    if (tasks.length < LEAST_TASKS) continue;

    // Yes-or-no results drop few runners by themselves. Narrowing steadily lets the last few be told apart.
    const width = Math.ceil(starters.length * (places / starters.length) ** ((referee.trials - began) / trials));
    const unmatched = tasks.length < before.tasks.length ? before.elites : [];
    survivors = [...new Set([...shortlist(unbeaten(survivors, tasks), tasks, width), ...unmatched])];
    if (survivors.length === 1 && tasks.length >= Math.max(ENOUGH_TASKS, before.tasks.length)) break;
  }
  return tasks.length < LEAST_TASKS ? before : { elites: shortlist(survivors, tasks, places), tasks };
}

/** Less those that the leader beats on resolved, or matches on every task for less. */
function unbeaten(runners: Racer[], tasks: NamedTask[]): Racer[] {
  const leader = ranked(runners, tasks)[0] as Racer;
  return runners.filter((runner) => {
    const { wins, losses, cheaper, dearer } = compare(leader, runner, tasks);
    if (signTest(wins, losses) <= DROP_AT) return false;
    return losses > 0 || tasks.length < ENOUGH_TASKS || signTest(cheaper, dearer) > DROP_AT;
  });
}
