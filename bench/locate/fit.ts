import type { MeasuredFiles } from "../../src/locate/locate.js";

export interface LocateExample {
  measured: MeasuredFiles;
  fixed: string[];
}

interface Contender {
  scores: number[];
  isFixed: boolean;
}

const CONTENDERS_PER_SIGNAL = 10;
/** Pulls the weights towards zero, so that a signal that few issues have is not trusted too far. */
const RIDGE = 5;
const STEPS = 500;

/** Every signal's best files. No weight has a say in which they are. */
function contendersOf({ measured: { paths, signals }, fixed }: LocateExample): Contender[] {
  const places = signals.flatMap(([, scores]) =>
    [...scores.keys()].sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0)).slice(0, CONTENDERS_PER_SIGNAL),
  );
  return [...new Set(places)].map((at) => ({
    scores: signals.map(([, scores]) => scores[at] ?? 0),
    isFixed: fixed.includes(paths[at] ?? ""),
  }));
}

/** The weights, none below zero, under which a softmax over the scores is likeliest to pick the fixed files. */
export function fitWeights(examples: LocateExample[]): Record<string, number> {
  const names = examples[0]?.measured.signals.map(([name]) => name) ?? [];
  const contests = examples.map(contendersOf).filter((contenders) => contenders.some(({ isFixed }) => isFixed));
  let weights = names.map(() => 0);
  for (let step = 0; step < STEPS; step++) {
    const slope = weights.map((weight) => -RIDGE * weight);
    for (const contenders of contests) addSlope(slope, contenders, weights);
    weights = weights.map((weight, at) => Math.max(0, weight + (slope[at] ?? 0) / (contests.length + RIDGE)));
  }
  return Object.fromEntries(names.map((name, at) => [name, weights[at] ?? 0]));
}

function addSlope(slope: number[], contenders: Contender[], weights: number[]): void {
  const odds = contenders.map(({ scores }) =>
    Math.exp(scores.reduce((sum, score, at) => sum + score * (weights[at] ?? 0), 0)),
  );
  const total = odds.reduce((sum, each) => sum + each, 0);
  const fixed = contenders.filter(({ isFixed }) => isFixed).length;
  contenders.forEach(({ scores, isFixed }, place) => {
    const error = (isFixed ? 1 / fixed : 0) - (odds[place] ?? 0) / total;
    for (const [at, score] of scores.entries()) slope[at] = (slope[at] ?? 0) + error * score;
  });
}
