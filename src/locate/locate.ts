import type { Issue } from "../core/issue.js";
import type { Cache } from "../core/ports/cache.js";
import type { Repository } from "../core/ports/repository.js";
import { type IndexedFile, indexedFiles } from "./blob-index.js";
import { type Clues, cluesIn } from "./clues.js";
import { definitionSignal, messageSignal, textSignal } from "./content-signals.js";
import { type PastChange, pastChanges, pastFixesSignal, similarChangesSignal } from "./history-signals.js";
import { pathFinder } from "./path-finder.js";
import { mentionSignal, pathWordsSignal, testedBySignal, tracebackSignal } from "./path-signals.js";
import { credit, type Signal } from "./signal.js";

export interface RankedFile {
  path: string;
  score: number;
}

type WeightedSignal = [weight: number, signal: Signal];

/** Tests, docs and the like count for less, and are never ruled out: some bugs live there. */
const NON_SOURCE_WEIGHT = 0.4;

/** The files likeliest to need the fix, best first. `commit` is a full id: its history is cached under it. */
export async function locate(options: {
  repository: Repository;
  commit: string;
  issue: Pick<Issue, "title" | "body">;
  cache: Cache;
  limit: number;
}): Promise<RankedFile[]> {
  const { repository, commit, issue, cache, limit } = options;
  const [files, changes] = await Promise.all([
    indexedFiles(repository, commit, cache),
    pastChanges(repository, commit, cache),
  ]);
  const scores = fuse(files, await signalsFor(cluesIn(issue), files, changes));
  // The sort is stable, so sources stay ahead where nothing tells files apart.
  return files
    .map(({ path }) => ({ path, score: scores.get(path) ?? 0 }))
    .sort((a, b) => b.score - a.score)
    .slice(0, limit);
}

async function signalsFor(clues: Clues, files: IndexedFile[], changes: PastChange[]): Promise<WeightedSignal[]> {
  const find = await pathFinder(files.map(({ path }) => path));
  const text = await textSignal(files, clues.terms);
  // A changelog rides along with every commit, so history speaks for sources alone.
  const sources = new Set(files.filter(({ kind }) => kind === "source").map(({ path }) => path));
  const ofSources = (signal: Signal): Signal => new Map([...signal].filter(([path]) => sources.has(path)));
  return [
    [2, await tracebackSignal(find, clues.frames)],
    [2, await mentionSignal(find, clues.references)],
    [1, text],
    [1, await textSignal(files, clues.titleTerms)],
    [1, await pathWordsSignal(files, clues.terms)],
    [1, await definitionSignal(files, clues.names)],
    [1, await messageSignal(files, clues.phrases)],
    [1, ofSources(similarChangesSignal(changes, clues.terms))],
    [0.5, await testedBySignal(files, find, text)],
    [0.25, ofSources(pastFixesSignal(changes))],
  ];
}

/**
 * Sums scores and not ranks, which would hide how far ahead a signal's best file is. Each signal is scaled so that
 * its best file gets 1, except that evidence weaker than that is not scaled up.
 */
function fuse(files: IndexedFile[], signals: WeightedSignal[]): Signal {
  const total: Signal = new Map();
  for (const [weight, signal] of signals) {
    const scoreOf = ({ path, kind }: IndexedFile): number =>
      (signal.get(path) ?? 0) * (kind === "source" ? 1 : NON_SOURCE_WEIGHT);
    const best = files.reduce((most, file) => Math.max(most, scoreOf(file)), 1);
    for (const file of files) credit(total, file.path, (weight * scoreOf(file)) / best);
  }
  return total;
}
