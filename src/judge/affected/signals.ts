import { posix } from "node:path";
import { eachPaced } from "../../core/pace.js";
import type { Graph } from "./graph.js";
import { distancesFrom } from "./reach.js";
import { countOf, keyOf, partsOf, wordsOf } from "./words.js";

/** A score for each of the graph's tests, in their order. More is likelier to break. */
export type TestScores = number[];

/** Words that tell a test from its subject, or that many paths share for no reason. */
const NOISE = new Set("test spec testing src lib main java index init mod internal pkg unit".split(" "));
/** A commit counts half as much as one this many later. */
const HALF_LIFE = 1500;

export function importSignal(graph: Graph, changed: string[]): TestScores {
  const distances = distancesFrom(graph, changed);
  return graph.tests.map((test) => 1 / Math.max(distances.get(test) ?? Infinity, 1) ** 2);
}

/** How much a test's name is like a changed file's: `test_cart.py` and `cart.py`, or `cart/index.js`. */
export function fileNameSignal({ tests }: Graph, changed: string[]): TestScores {
  return likeness(tests.map(subjectOf), changed.map(subjectOf));
}

/** The same for whole paths, so that a test's folders count. */
export function pathSignal({ tests }: Graph, changed: string[]): TestScores {
  const wordsIn = (path: string): string[] => meaningful(path.replace(/\.\w+$/, ""));
  return likeness(tests.map(wordsIn), changed.map(wordsIn));
}

function subjectOf(path: string): string[] {
  const { dir, name } = posix.parse(path);
  const own = meaningful(name);
  return own.length > 0 ? own : meaningful(posix.basename(dir));
}

function meaningful(text: string): string[] {
  return [...new Set(partsOf(text))].filter((part) => !NOISE.has(part));
}

/** For each test, the best cosine between its words and a changed file's. Rare words weigh more. */
function likeness(tests: string[][], changed: string[][]): TestScores {
  const frequency = new Map<string, number>();
  for (const word of tests.flat()) frequency.set(word, (frequency.get(word) ?? 0) + 1);
  const weightOf = (words: string[]): number =>
    words.reduce((sum, word) => sum + rarity(frequency.get(word) ?? 1, tests.length), 0);
  const cosine = (one: string[], other: string[]): number =>
    weightOf(one.filter((word) => other.includes(word))) / (Math.sqrt(weightOf(one) * weightOf(other)) || 1);
  return tests.map((words) => Math.max(0, ...changed.map((other) => cosine(words, other))));
}

/** How much each test uses these identifiers and their parts, by BM25. */
export async function usageSignal({ tests, scans }: Graph, identifiers: string[]): Promise<TestScores> {
  const texts = tests.map((test) => scans.get(test)?.words);
  const averageLength = texts.reduce((sum, text) => sum + (text?.total ?? 0), 1) / tests.length;
  const signal = tests.map(() => 0);
  await eachPaced(new Set([...new Set(identifiers)].flatMap(wordsOf).map(keyOf)), (key) => {
    const counts = texts.map((text) => (text ? countOf(text, key) : 0));
    const worth = rarity(counts.filter(Boolean).length, tests.length);
    for (const [at, count] of counts.entries()) {
      const length = (texts[at]?.total ?? 0) / averageLength;
      signal[at] = (signal[at] ?? 0) + (worth * count) / (count + 1.5 + 0.5 * length);
    }
  });
  return signal;
}

/** How often each test changed together with a changed file or, for null, at all. */
export function historySignal({ tests }: Graph, history: string[][], changed: string[] | null): TestScores {
  const together = new Map<string, number>();
  for (const [age, paths] of history.entries()) {
    if (changed && !paths.some((path) => changed.includes(path))) continue;
    const worth = 0.5 ** (age / HALF_LIFE) / Math.sqrt(paths.length);
    for (const path of paths) together.set(path, (together.get(path) ?? 0) + worth);
  }
  return tests.map((test) => Math.sqrt(together.get(test) ?? 0));
}

function rarity(holders: number, all: number): number {
  return Math.log(1 + (all - holders + 0.5) / (holders + 0.5));
}
