import type { Issue } from "../core/issue.js";
import type { Cache } from "../core/ports/cache.js";
import type { Repository } from "../core/ports/repository.js";
import { type IndexedFile, indexedFiles } from "./blob-index.js";
import { type Clues, cluesIn } from "./clues.js";
import { definitionSignal, messageSignal, passageSignal, textSignal } from "./content-signals.js";
import { type PastChange, pastChanges, pastFixesSignal, similarChangesSignal } from "./history-signals.js";
import { pathFinder } from "./path-finder.js";
import { importedBySignal, mentionSignal, pathWordsSignal, tracebackSignal } from "./path-signals.js";
import type { Signal } from "./signal.js";

export interface RankedFile {
  path: string;
  score: number;
}

export interface LocateQuestion {
  repository: Repository;
  /** A full id: the history is cached under it. */
  commit: string;
  issue: Pick<Issue, "title" | "body">;
  cache: Cache;
}

/** `npm run bench -- locate` fits these. */
export const WEIGHTS = {
  traceback: 0.9,
  mention: 1,
  text: 1.5,
  title: 1.3,
  passage: 1.5,
  path: 1.2,
  definition: 1.3,
  message: 0.8,
  similarCommits: 1.2,
  importedByTests: 0.6,
  importedBySources: 0.5,
  pastFixes: 0.4,
};

export type SignalName = keyof typeof WEIGHTS;

/** Tests, docs and the like count for less, and are never ruled out: some bugs live there. */
const NON_SOURCE_WEIGHT = 0.4;
/** Where no source has the issue's words, scaling alone would give a manifest or a test every signal's full weight. */
const NON_SOURCE_MOST = 0.7;

/** The files likeliest to need the fix, best first. */
export async function locate(options: LocateQuestion & { limit: number }): Promise<RankedFile[]> {
  return rankBy(WEIGHTS, await measureFiles(options)).slice(0, options.limit);
}

/** The commit's text files, sources first, and what each signal gives them, from 0 to 1, in the same order. */
export interface MeasuredFiles {
  paths: string[];
  signals: [name: SignalName, scores: number[]][];
}

export async function measureFiles({ repository, commit, issue, cache }: LocateQuestion): Promise<MeasuredFiles> {
  const [files, changes] = await Promise.all([
    indexedFiles(repository, commit, cache),
    pastChanges(repository, commit, cache),
  ]);
  const signals = await signalsFor(cluesIn(issue), files, changes);
  return {
    paths: files.map(({ path }) => path),
    signals: signals.map(([name, signal]) => [name, scaled(files, signal)]),
  };
}

/** Sums scores and not ranks, which would hide how far ahead a signal's best file is. Ties keep sources ahead. */
export function rankBy(weights: Record<string, number>, { paths, signals }: MeasuredFiles): RankedFile[] {
  const scoreAt = (at: number): number =>
    signals.reduce((sum, [name, scores]) => sum + (weights[name] ?? 0) * (scores[at] ?? 0), 0);
  return paths.map((path, at) => ({ path, score: scoreAt(at) })).sort((a, b) => b.score - a.score);
}

async function signalsFor(clues: Clues, files: IndexedFile[], changes: PastChange[]): Promise<[SignalName, Signal][]> {
  const find = await pathFinder(files.map(({ path }) => path));
  const sources = files.filter(({ kind }) => kind === "source");
  const tests = files.filter(({ kind }) => kind === "test");
  const text = await textSignal(files, clues.terms);
  const passage = await passageSignal(files, clues.terms);
  // A changelog rides along with every commit, so history speaks for sources alone.
  const sourcePaths = new Set(sources.map(({ path }) => path));
  const ofSources = (signal: Signal): Signal => new Map([...signal].filter(([path]) => sourcePaths.has(path)));
  return [
    ["traceback", await tracebackSignal(find, clues.frames)],
    ["mention", await mentionSignal(find, clues.references)],
    ["text", text],
    ["title", await textSignal(files, clues.titleTerms)],
    ["passage", passage],
    ["path", await pathWordsSignal(files, clues.terms)],
    ["definition", await definitionSignal(files, clues.names)],
    ["message", await messageSignal(files, clues.phrases)],
    ["similarCommits", ofSources(similarChangesSignal(changes, clues.terms))],
    ["importedByTests", await importedBySignal(tests, find, text)],
    ["importedBySources", await importedBySignal(sources, find, passage)],
    ["pastFixes", ofSources(pastFixesSignal(changes))],
  ];
}

/** The best file gets 1, except that a signal weaker than that is not scaled up. */
function scaled(files: IndexedFile[], signal: Signal): number[] {
  const scores = files.map(({ path, kind }) => (signal.get(path) ?? 0) * (kind === "source" ? 1 : NON_SOURCE_WEIGHT));
  const best = scores.reduce((most, score) => Math.max(most, score), 1);
  return scores.map((score, at) => Math.min(score / best, files[at]?.kind === "source" ? 1 : NON_SOURCE_MOST));
}
