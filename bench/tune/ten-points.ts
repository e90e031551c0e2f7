import { seeded } from "../../src/search/random.js";
import type { NamedTask } from "../../src/search/tuning/problem.js";
import type { History } from "./history.js";

/** One rival, which alone resolves 15% of tasks, while the incumbent alone resolves 5%. */
export function tenPoints(seed: string, tasks: number): History<NamedTask & { lot: number }> {
  const random = seeded(`world ${seed}`);
  const isPlanted: History["isPlanted"] = (configuration) => "pipeline" in configuration;
  return {
    isPlanted,
    problem: {
      tasks: Array.from({ length: tasks }, (_, at) => ({ id: String(at), lot: random.uniform() })),
      space: [{ name: "pipeline", options: [{}, { pipeline: "agentless" }], ordered: false, weight: 1 }],
      budget: { usd: 1500, trials: 1500, mostUsdPerTrial: 1, usualUsdPerTrial: 1 },
      seed,
      lastHoldout: [],
      trial: async ({ lot }, configuration) => {
        const resolved = isPlanted(configuration) ? lot >= 0.05 && lot < 0.55 : lot < 0.4;
        return { kind: "measured", resolved, usd: 1, seconds: 60 };
      },
    },
  };
}
