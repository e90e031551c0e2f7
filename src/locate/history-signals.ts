import { eachPaced } from "../core/pace.js";
import type { Cache } from "../core/ports/cache.js";
import type { Repository } from "../core/ports/repository.js";
import { load, store } from "../core/stored.js";
import type { Clues } from "./clues.js";
import { credit, rarity, type Signal, saturation } from "./signal.js";
import { tally, termsIn } from "./terms.js";

export interface PastChange {
  terms: string[];
  paths: string[];
}

const COMMITS = 5000;
/** A sweep through many files (formatting, a rename) says nothing about any one of them. */
const MAX_PATHS = 20;
const MAX_SUBJECT = 200;
const SIMILAR_CHANGES = 30;
const FIX = /^(?:fix|bug|bugfix|hotfix)$/;

/** What the commit and its ancestors changed, newest first. */
export async function pastChanges(repository: Repository, commit: string, cache: Cache): Promise<PastChange[]> {
  const key = `locate/history/${commit}`;
  const stored = await load<PastChange[]>(cache, key);
  if (stored) return stored;
  const changes: PastChange[] = [];
  await eachPaced(await repository.history(commit, COMMITS), ({ subject, paths }) => {
    if (paths.length > MAX_PATHS) return;
    changes.push({ terms: [...new Set(termsIn(subject.slice(0, MAX_SUBJECT)))], paths });
  });
  await store(cache, key, changes);
  return changes;
}

/** Files changed by the commits whose subjects most resemble the issue. */
export function similarChangesSignal(changes: PastChange[], terms: Clues["terms"]): Signal {
  const shared = changes.map((change) => change.terms.filter((term) => terms.has(term)));
  const frequency = tally(shared.flat());
  const averageLength = changes.reduce((sum, change) => sum + change.terms.length, 1) / changes.length;
  const worthOf = (term: string): number => (terms.get(term) ?? 0) * rarity(frequency.get(term) ?? 0, changes.length);
  const scored = changes.map((change, at) => {
    const worth = (shared[at] ?? []).reduce((sum, term) => sum + worthOf(term), 0);
    return { paths: change.paths, score: worth * saturation(1, change.terms.length / averageLength) };
  });
  const signal: Signal = new Map();
  for (const { paths, score } of scored.sort((a, b) => b.score - a.score).slice(0, SIMILAR_CHANGES)) {
    for (const path of paths) credit(signal, path, score / Math.sqrt(paths.length));
  }
  return signal;
}

/** Files that have been fixed before, whatever the issue says. */
export function pastFixesSignal(changes: PastChange[]): Signal {
  const fixes = changes.filter(({ terms }) => terms.some((term) => FIX.test(term)));
  return new Map([...tally(fixes.flatMap(({ paths }) => paths))].map(([path, count]) => [path, Math.log(1 + count)]));
}
