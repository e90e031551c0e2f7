import type { IndexedFile } from "./blob-index.js";
import type { Clues } from "./clues.js";
import { type FeatureKind, featureKey, PASSAGES, positionOf } from "./digest.js";
import { eachPaced } from "./pace.js";
import { credit, rarity, type Signal, saturation } from "./signal.js";

interface Match {
  file: IndexedFile;
  count: number;
  passages: number;
}

function matchesOf(files: IndexedFile[], kind: FeatureKind, text: string): Match[] {
  const key = featureKey(kind, text);
  const matches: Match[] = [];
  for (const file of files) {
    const at = positionOf(file.digest, key);
    if (at >= 0) matches.push({ file, count: file.digest.counts[at] ?? 0, passages: file.digest.passages[at] ?? 0 });
  }
  return matches;
}

/** BM25 over whole files, and the score of each file's best passage, which a long file's other topics cannot dilute. */
export async function textSignals(
  files: IndexedFile[],
  terms: Clues["terms"],
): Promise<{ text: Signal; passage: Signal }> {
  const averageLength = files.reduce((sum, { digest }) => sum + digest.length, 0) / files.length;
  const text: Signal = new Map();
  const byPassage = new Map<string, Float32Array>();
  await eachPaced(terms, ([term, weight]) => {
    const matches = matchesOf(files, "term", term);
    const worth = weight * rarity(matches.length, files.length);
    for (const { file, count, passages } of matches) {
      credit(text, file.path, worth * saturation(count, file.digest.length / averageLength));
      const scores = byPassage.get(file.path) ?? new Float32Array(PASSAGES);
      byPassage.set(file.path, scores);
      for (let at = 0; at < PASSAGES; at++) if ((passages >>> at) & 1) scores[at] = (scores[at] ?? 0) + worth;
    }
  });
  return { text, passage: new Map([...byPassage].map(([path, scores]) => [path, Math.max(...scores)])) };
}

/** Files that define a name, or hold a phrase in a string. The files that have it share its weight. */
export async function sharedSignal(
  files: IndexedFile[],
  kind: FeatureKind,
  weights: Iterable<[string, number]>,
): Promise<Signal> {
  const signal: Signal = new Map();
  await eachPaced(weights, ([text, weight]) => {
    const matches = matchesOf(files, kind, text);
    for (const { file } of matches) credit(signal, file.path, weight / matches.length);
  });
  return signal;
}
