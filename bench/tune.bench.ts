import type { NamedTask, Problem } from "../src/search/tuning/problem.js";
import type { Decision } from "../src/search/tuning/result.js";
import { tune } from "../src/search/tuning/tune.js";
import type { Benchmark } from "./benchmark.js";
import { FIVE_PARAMETERS, type History, history, WHOLE_SPACE } from "./tune/history.js";
import { randomSearch } from "./tune/random-search.js";
import { tenPoints } from "./tune/ten-points.js";

const HISTORIES = 200;
const GAIN = 0.2;
/** The best for random search of 20, 30 and 45, on other seeds. */
const TASKS_EACH = 45;
/** How often the exact test finds a 10-point gain, by tasks mined. A tuner that does better has seen the holdout. */
const CEILINGS = [
  [60, 0.08],
  [150, 0.35],
  [300, 0.68],
] as const;

interface Shares {
  tested: number;
  adopted: number;
  adopted_planted: number;
}

/** The real tuner on simulated histories, with 1,500 trials for each. Every draw is seeded. */
const benchmark: Benchmark = async (_, print) => {
  async function measure<Mined extends NamedTask>(
    scenario: string,
    draw: (seed: string, at: number) => History<Mined>,
    { histories = HISTORIES, tuner = tune as (problem: Problem<Mined>) => Promise<Decision> } = {},
  ): Promise<Shares> {
    const counts = { tested: 0, adopted: 0, planted: 0 };
    for (let at = 0; at < histories; at++) {
      const { problem, isPlanted } = draw(`report ${at}`, at);
      const decision = await tuner(problem);
      if (decision.kind !== "untested") counts.tested++;
      if (decision.kind !== "adopted") continue;
      counts.adopted++;
      if (isPlanted(decision.test.challenger.configuration)) counts.planted++;
    }
    const shares = {
      tested: counts.tested / histories,
      adopted: counts.adopted / histories,
      adopted_planted: counts.planted / histories,
    };
    print({ scenario, histories, ...shares });
    return shares;
  }

  const none = await measure("all settings equal", world({ gain: 0 }), { histories: 2 * HISTORIES });
  const planted = await measure("20 points, 300 tasks", world({}));
  const random = await measure("20 points, 300 tasks, by random search", world({}), {
    tuner: (problem) => randomSearch(problem, TASKS_EACH),
  });
  const detection: Record<number, number> = { 300: planted.adopted_planted };
  for (const tasks of [30, 60, 150]) {
    detection[tasks] = (await measure(`20 points, ${tasks} tasks`, world({ tasks }))).adopted_planted;
  }
  const whole = await measure("20 points among all parameters", world({ space: WHOLE_SPACE }));
  const dearer = await measure("20 points at twice the cost", world({ costFactor: 2 }));
  const cheaper = await measure("no gain at 60% of the cost", world({ gain: 0, costFactor: 0.6 }));
  const ten_points: Record<number, object> = {};
  for (const [tasks, ceiling] of CEILINGS) {
    const draw = (seed: string): ReturnType<typeof tenPoints> => tenPoints(seed, tasks);
    const { adopted } = await measure(`10 points, ${tasks} tasks`, draw, { histories: 2 * HISTORIES });
    ten_points[tasks] = { adopted, ceiling };
  }

  return {
    false_adoption: none.adopted,
    true_adoption: planted.adopted_planted,
    regret: regretOf(planted),
    random_search_regret: regretOf(random),
    detection,
    whole_space_adoption: whole.adopted_planted,
    dearer_adoption: dearer.adopted_planted,
    cheaper_adoption: cheaper.adopted_planted,
    ten_points,
    simulated: true,
  };
};

export default benchmark;

function world({
  gain = GAIN,
  costFactor = 1,
  tasks = 300,
  space = FIVE_PARAMETERS,
}): (seed: string, at: number) => History {
  return (seed: string, at: number): History =>
    history(seed, tasks, space, { gain, costFactor, shape: at % 2 === 0 ? "clustered" : "scattered" });
}

/** The share of issues that the best settings would resolve and those left in force do not. */
function regretOf({ adopted_planted }: Shares): number {
  return Number((GAIN * (1 - adopted_planted)).toFixed(4));
}
