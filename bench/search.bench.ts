import { writeFileSync } from "node:fs";
import { seeded } from "../src/search/random.js";
import type { Benchmark } from "./benchmark.js";
import { type Curves, chart } from "./search/chart.js";
import { contest, METHOD_NAMES, type MethodName, ROUNDS, type Solved } from "./search/contest.js";
import { LANDSCAPES } from "./search/landscapes.js";

const DRAWS = 1000;
const CHART = new URL("../docs/search.svg", import.meta.url);

/**
 * The real optimiser against two baselines, at equal attempts, on synthetic landscapes. Every draw is seeded.
 * Each `--part` has draws of its own. The rules are chosen on `--part tuning`, so never on those that are reported.
 */
const search: Benchmark = async ({ part }, print) => {
  const results = new Map<string, Solved[]>();
  for (const [landscape, draw] of Object.entries(LANDSCAPES)) {
    const contests: Solved[] = [];
    for (let at = 0; at < DRAWS; at++) {
      const seed = `${part ?? "fresh"} ${landscape} ${at}`;
      contests.push(await contest(draw(seeded(seed)), seed));
    }
    results.set(landscape, contests);
    print({ landscape, ...compare(contests), by_round: curvesOf(contests) });
  }
  if (!part) writeFileSync(CHART, chart([...results].map(([landscape, contests]) => [landscape, curvesOf(contests)])));

  const summary = compare(["smooth", "plateau"].flatMap((landscape) => results.get(landscape) ?? []));
  const ratio = rounded(summary.intention / Math.max(summary.resample, summary.random));
  return { ...summary, ratio, rounds: ROUNDS, synthetic: true };
};

export default search;

function compare(contests: Solved[]): Record<MethodName, number> & Record<string, unknown> {
  return {
    draws: contests.length,
    ...byMethod((method) => shareWithin(ROUNDS, method, contests)),
    gain_over_resample: gainOver("resample", contests),
    gain_over_random: gainOver("random", contests),
  };
}

/** The mean of the paired differences, with its 95% interval. */
function gainOver(baseline: MethodName, contests: Solved[]): { mean: number; low: number; high: number } {
  const gains = contests.map((solved) => Number(solved.intention <= ROUNDS) - Number(solved[baseline] <= ROUNDS));
  const gain = mean(gains);
  const margin = 1.96 * Math.sqrt(mean(gains.map((each) => (each - gain) ** 2)) / (gains.length - 1));
  return { mean: rounded(gain), low: rounded(gain - margin), high: rounded(gain + margin) };
}

function curvesOf(contests: Solved[]): Curves {
  return byMethod((method) => Array.from({ length: ROUNDS + 1 }, (_, round) => shareWithin(round, method, contests)));
}

function shareWithin(rounds: number, method: MethodName, contests: Solved[]): number {
  return rounded(mean(contests.map((solved) => Number(solved[method] <= rounds))));
}

function byMethod<Value>(of: (method: MethodName) => Value): Record<MethodName, Value> {
  return Object.fromEntries(METHOD_NAMES.map((method) => [method, of(method)])) as Record<MethodName, Value>;
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function rounded(value: number): number {
  return Number(value.toFixed(4));
}
