import { shuffle } from "simple-statistics";
import { seeded } from "../../src/search/random.js";
import { TrialExecutor } from "../../src/search/tuning/executor.js";
import { challengeOf, testOnHoldout } from "../../src/search/tuning/holdout.js";
import type { NamedTask, Problem } from "../../src/search/tuning/problem.js";
import type { Decision } from "../../src/search/tuning/result.js";
import { Sampler } from "../../src/search/tuning/sampler.js";
import { ranked } from "../../src/search/tuning/scores.js";

/** The baseline: the tuner's trials and its final test, but every uniform draw runs the same number of tasks. */
export async function randomSearch<Mined extends NamedTask>(
  problem: Problem<Mined>,
  tasksEach: number,
): Promise<Decision> {
  const random = seeded(`${problem.seed} random search`);
  const holdout = problem.tasks.slice(-Math.floor(problem.tasks.length / 3));
  const tasks = shuffle(problem.tasks.slice(0, -holdout.length), random.uniform).slice(0, tasksEach);
  const sampler = new Sampler(problem.space, random);
  const count = Math.floor((problem.budget.trials - 2 * holdout.length) / tasksEach);
  const candidates = [sampler.incumbent, ...sampler.anywhere(count - 1)];
  const executor = new TrialExecutor(problem);
  for (const task of tasks) await executor.run(task, candidates, "race");
  const challenge = challengeOf(ranked(candidates, tasks).slice(0, 1), sampler.incumbent, tasks);
  return challenge
    ? testOnHoldout(challenge, holdout, executor)
    : { kind: "untested", reason: { kind: "incumbent-won" } };
}
