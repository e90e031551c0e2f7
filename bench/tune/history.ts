import { bisect, mean, probit, quantile, sum } from "simple-statistics";
import { resolveConfig } from "../../src/core/config/file.js";
import { type Random, seeded } from "../../src/search/random.js";
import type { Configuration } from "../../src/search/tuning/configuration.js";
import type { NamedTask, Problem } from "../../src/search/tuning/problem.js";
import { type Space, spaceOf } from "../../src/search/tuning/space.js";

interface SimulatedTask extends NamedTask {
  /** In log-odds. */
  difficulty: number;
  usd: number;
}

/** What the planted tenth of the space does. Every other configuration equals the incumbent. */
export interface Plant {
  gain: number;
  costFactor: number;
  /** `clustered`: neighbours of a planted configuration tend to be planted. `scattered`: they tell nothing. */
  shape: "clustered" | "scattered";
}

export interface History<Mined extends NamedTask = SimulatedTask> {
  problem: Problem<Mined>;
  isPlanted(configuration: Configuration): boolean;
}

export const WHOLE_SPACE = spaceOf({
  config: resolveConfig(),
  defaultModel: "plain",
  models: [
    { name: "plain", temperatures: [0, 0.3, 0.7, 1], efforts: [] },
    { name: "reasoning", temperatures: [], efforts: ["minimal", "low", "medium", "high"] },
  ],
  prompts: ["default", "methodical"],
  written: [],
});
const FIVE = ["agents.fixer.model", "agents.fixer.steps", "search.rounds", "search.method", "pipeline"];
/** 960 configurations. */
export const FIVE_PARAMETERS = WHOLE_SPACE.filter(({ name }) => FIVE.includes(name));

const BASE_RATE = 0.4;
/** Most tasks are nearly always or nearly never resolved: two runs of one configuration differ on 23% of them. */
const DIFFICULTY_SPREAD = 3;
const MOST_USD = 2;
const DIFFICULTIES = Array.from({ length: 199 }, (_, at) => DIFFICULTY_SPREAD * probit((at + 1) / 200));

/** A repository's closed issues, with a known truth. */
export function history(seed: string, tasks: number, space: Space, plant: Plant): History {
  const random = seeded(`world ${seed}`);
  const isPlanted = plantedTenth(space, plant.shape, random);
  const [usual, planted] = [skillFor(BASE_RATE), skillFor(BASE_RATE + plant.gain)];
  const problem: Problem<SimulatedTask> = {
    tasks: Array.from({ length: tasks }, (_, at) => ({
      id: String(at),
      difficulty: DIFFICULTY_SPREAD * random.normal(),
      usd: 0.25 * Math.exp(0.6 * random.normal()),
    })),
    space,
    budget: { usd: 1500 * MOST_USD, trials: 1500, mostUsdPerTrial: MOST_USD, usualUsdPerTrial: 0.5 },
    seed,
    lastHoldout: [],
    trial: async (task, configuration) => {
      const special = isPlanted(configuration);
      const resolved = random.uniform() < chance(special ? planted : usual, task.difficulty);
      // Failing costs more, since the search goes on.
      const cost = task.usd * (special ? plant.costFactor : 1) * (resolved ? 1 : 1.5) * Math.exp(0.4 * random.normal());
      const usd = Math.min(MOST_USD, cost);
      return { kind: "measured", resolved, usd, seconds: 600 * usd * Math.exp(0.3 * random.normal()) };
    },
  };
  return { problem, isPlanted };
}

function chance(skill: number, difficulty: number): number {
  return 1 / (1 + Math.exp(difficulty - skill));
}

function skillFor(rate: number): number {
  return bisect((skill: number) => mean(DIFFICULTIES.map((each) => chance(skill, each))) - rate, -10, 10, 50, 1e-4);
}

/** The tenth of the space that a random score puts highest, drawn again if it holds the incumbent. */
function plantedTenth(space: Space, shape: Plant["shape"], random: Random): History["isPlanted"] {
  const size = space.reduce((total, { options }) => total * options.length, 1);
  const effects = space.map(({ options }) => options.map(() => random.normal()));
  const score = (picks: number[]): number => {
    const total = sum(picks.map((pick, at) => effects[at]?.[pick] as number));
    // The low digits of a sum say nothing of its terms.
    return shape === "clustered" ? total : Math.abs(total * 1e6) % 1;
  };
  // A prime stride visits all of a small space, and a fair sample of a large one.
  const scores = Array.from({ length: Math.min(size, 1000) }, (_, at) => score(picksAt(space, (at * 7919) % size)));
  const threshold = quantile(scores, 0.9);

  const known = new WeakMap<Configuration, boolean>();
  const isPlanted = (configuration: Configuration): boolean => {
    if (!known.has(configuration)) known.set(configuration, score(picksOf(space, configuration)) > threshold);
    return known.get(configuration) as boolean;
  };
  return isPlanted({}) ? plantedTenth(space, shape, random) : isPlanted;
}

function picksAt(space: Space, index: number): number[] {
  let rest = index;
  return space.map(({ options }) => {
    const pick = rest % options.length;
    rest = Math.floor(rest / options.length);
    return pick;
  });
}

function picksOf(space: Space, configuration: Configuration): number[] {
  return space.map(({ options }) => {
    const keys = options.flatMap(Object.keys);
    return options.findIndex((option) => keys.every((key) => option[key] === configuration[key]));
  });
}
