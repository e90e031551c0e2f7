import { eachPaced } from "../core/pace.js";
import type { IndexedFile } from "./blob-index.js";
import { type FeatureKind, featureKey, PASSAGES, placeOf } from "./digest.js";
import { credit, rarity, type Signal, saturation } from "./signal.js";

interface Match {
  file: IndexedFile;
  count: number;
  passages: number;
}

function matchesOf(files: IndexedFile[], kind: FeatureKind, text: string): Match[] {
  const key = featureKey(kind, text);
  const matches = [];
  for (const file of files) {
    const at = placeOf(file.digest, key);
    if (at >= 0) matches.push({ file, count: file.digest.counts[at] ?? 0, passages: file.digest.passages[at] ?? 0 });
  }
  return matches;
}

/** Rarity and length are judged among the sources, which heaps of docs and translations would otherwise skew. */
function normOf(files: IndexedFile[]): (file: IndexedFile) => boolean {
  const hasSources = files.some(({ kind }) => kind === "source");
  return ({ kind }) => kind === "source" || !hasSources;
}

/** BM25. */
export async function textSignal(files: IndexedFile[], terms: Map<string, number>): Promise<Signal> {
  const isNorm = normOf(files);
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

/** Each file's best passage. A large file has many of the words by chance, but seldom close together. */
export async function passageSignal(files: IndexedFile[], terms: Map<string, number>): Promise<Signal> {
  const isNorm = normOf(files);
  const norm = files.filter(isNorm).length;
  const scores = new Map<string, Float32Array>();
  await eachPaced(terms, ([term, weight]) => {
    const matches = matchesOf(files, "term", term);
    const worth = weight * rarity(matches.filter(({ file }) => isNorm(file)).length, norm);
    for (const { file, passages } of matches) {
      const each = scores.get(file.path) ?? new Float32Array(PASSAGES);
      for (let at = 0; at < PASSAGES; at++) if (passages & (1 << at)) each[at] = (each[at] ?? 0) + worth;
      scores.set(file.path, each);
    }
  });
  return new Map([...scores].map(([path, each]) => [path, Math.max(...each)]));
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
