import { shuffle } from "simple-statistics";
import { seeded } from "../../src/search/random.js";
import { ranked } from "../../src/search/tuning/entrant.js";
import { Field } from "../../src/search/tuning/field.js";
import { challengeOf, testOnHoldout } from "../../src/search/tuning/holdout.js";
import type { NamedTask, Problem } from "../../src/search/tuning/problem.js";
import { Referee } from "../../src/search/tuning/referee.js";
import type { Decision } from "../../src/search/tuning/result.js";

/** The baseline: the tuner's trials and its final test, but every uniform draw runs the same number of tasks. */
export async function randomSearch<Mined extends NamedTask>(
  problem: Problem<Mined>,
  tasksEach: number,
): Promise<Decision> {
  const random = seeded(`${problem.seed} random search`);
  const holdout = problem.tasks.slice(-Math.floor(problem.tasks.length / 3));
  const tasks = shuffle(problem.tasks.slice(0, -holdout.length), random.uniform).slice(0, tasksEach);
  const field = new Field(problem.space, random);
  const count = Math.floor((problem.budget.trials - 2 * holdout.length) / tasksEach);
  const runners = [field.incumbent, ...field.anywhere(count - 1)];
  const referee = new Referee(problem);
  for (const task of tasks) await referee.run(task, runners, "race");
  const challenge = challengeOf(ranked(runners, tasks).slice(0, 1), field.incumbent, tasks);
  return challenge
    ? testOnHoldout(challenge, holdout, referee)
    : { kind: "untested", reason: { kind: "incumbent-won" } };
}
