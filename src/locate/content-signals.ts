import { eachPaced } from "../core/pace.js";
import type { IndexedFile } from "./blob-index.js";
import { countIn, type FeatureKind, featureKey } from "./digest.js";
import { credit, rarity, type Signal, saturation } from "./signal.js";

function matchesOf(files: IndexedFile[], kind: FeatureKind, text: string): { file: IndexedFile; count: number }[] {
  const key = featureKey(kind, text);
  const matches = [];
  for (const file of files) {
    const count = countIn(file.digest, key);
    if (count > 0) matches.push({ file, count });
  }
  return matches;
}

/** BM25. Rarity and length are judged among the sources, which heaps of docs and translations would otherwise skew. */
export async function textSignal(files: IndexedFile[], terms: Map<string, number>): Promise<Signal> {
  const hasSources = files.some(({ kind }) => kind === "source");
  const isNorm = ({ kind }: IndexedFile): boolean => kind === "source" || !hasSources;
  const norm = files.filter(isNorm);
  const averageLength = norm.reduce((sum, { digest }) => sum + digest.length, 1) / norm.length;
  const signal: Signal = new Map();
  await eachPaced(terms, ([term, weight]) => {
    const matches = matchesOf(files, "term", term);
    const worth = weight * rarity(matches.filter(({ file }) => isNorm(file)).length, norm.length);
    for (const { file, count } of matches) {
      credit(signal, file.path, worth * saturation(count, file.digest.length / averageLength));
    }
  });
  return signal;
}

/** The sources that define a name share its weight. */
export async function definitionSignal(files: IndexedFile[], names: Map<string, number>): Promise<Signal> {
  const sources = files.filter(({ kind }) => kind === "source");
  const signal: Signal = new Map();
  await eachPaced(names, ([name, weight]) => {
    const matches = matchesOf(sources, "definition", name);
    for (const { file } of matches) credit(signal, file.path, weight / matches.length);
  });
  return signal;
}

/** Files with a string that the issue quotes, such as an error's message. */
export async function messageSignal(files: IndexedFile[], phrases: Set<string>): Promise<Signal> {
  const signal: Signal = new Map();
  await eachPaced(phrases, (phrase) => {
    const matches = matchesOf(files, "phrase", phrase);
    for (const { file } of matches) credit(signal, file.path, 1 / matches.length);
  });
  return signal;
}
