import { type FileChange, isRegularFile } from "../../core/ports/repository.js";
import { isTestFile } from "../../ecosystems/test-files.js";
import type { Testbed } from "../testbed.js";
import { changedNames } from "./changed-names.js";
import { roleOf } from "./file-roles.js";
import { type Graph, graphOf } from "./graph.js";
import { recentChanges } from "./history.js";
import { testsReaching } from "./reach.js";
import { scanFiles } from "./scan.js";
import { fileNameSignal, historySignal, importSignal, pathSignal, type TestScores, usageSignal } from "./signals.js";

export interface AffectedTests {
  /** Every runnable test file of the tree that cannot be ruled out, likeliest to break first. */
  files: { path: string; score: number }[];
  /** All the runnable test files of the tree. */
  all: string[];
}

/** With an environment, the files that its test command loads before any test are followed too. */
type Subject = Pick<Testbed, "repository" | "base" | "cache" | "signal"> & Partial<Pick<Testbed, "environment">>;
type Change = Pick<FileChange, "path" | "mode" | "bytes">;

/** A test that was itself changed comes before all the others. */
const CHANGED_TEST = 100;
/** Of a larger change, only this many files bear on the order. All bear on which tests are listed. */
const MAX_RANKED_CHANGES = 50;

/** The test files that the change from the base to `tree` may break. It runs nothing. */
export async function affectedTests(subject: Subject, tree: string): Promise<AffectedTests> {
  return rankedTests(subject, tree, await subject.repository.changes(subject.base, tree));
}

/** The base's test file that has most to do with these files. */
export async function nearestTest(subject: Subject, paths: string[]): Promise<string | undefined> {
  const entries = (await subject.repository.listFiles(subject.base)).filter(({ path }) => paths.includes(path));
  const { files, all } = await rankedTests(subject, subject.base, entries);
  return files[0]?.path ?? all[0];
}

async function rankedTests(subject: Subject, tree: string, changes: Change[]): Promise<AffectedTests> {
  const { repository, base, environment } = subject;
  const [before, after] = await Promise.all([repository.listFiles(base), repository.listFiles(tree)]);
  const scans = await scanFiles(subject, before, after);
  const graph = await graphOf([...before, ...after], scans, environment?.test ? [environment.test] : []);
  const present = new Set(after.filter(isRegularFile).map(({ path }) => path));
  const all = graph.tests.filter((path) => present.has(path));
  const affected = (await testsReaching(graph, changes)).filter((path) => present.has(path));
  const scores = affected.length > 0 ? await scoresOf(subject, tree, graph, changes) : new Map<string, number>();
  const files = affected.map((path) => ({ path, score: scores.get(path) ?? 0 }));
  return { files: files.sort((a, b) => b.score - a.score), all };
}

async function scoresOf(subject: Subject, tree: string, graph: Graph, changes: Change[]): Promise<Map<string, number>> {
  // The patch's own tests and changelog say little about which other tests it may break.
  const sources = changes.filter(({ path }) => !isTestFile(path) && roleOf(path) !== "prose");
  const telling = (sources.length > 0 ? sources : changes).slice(0, MAX_RANKED_CHANGES);
  const paths = telling.map(({ path }) => path);
  const [names, history] = await Promise.all([changedNames(subject, tree, telling), recentChanges(subject)]);
  const signals: [weight: number, signal: TestScores][] = [
    [1.5, await usageSignal(graph, names.enclosing)],
    [1, await usageSignal(graph, names.written)],
    [1, historySignal(graph, history, paths)],
    [1, pathSignal(graph, paths)],
    [0.5, fileNameSignal(graph, paths)],
    [0.5, importSignal(graph, paths)],
    [0.25, historySignal(graph, history, null)],
  ];
  const changed = new Set(changes.map(({ path }) => path));
  const scaled = signals.map(([weight, signal]) => {
    // Each signal's best test gets its whole weight, except that weak evidence is not scaled up.
    const best = signal.reduce((most, score) => Math.max(most, score), 1);
    return signal.map((score) => (weight * score) / best);
  });
  return new Map(
    graph.tests.map((path, at) => [
      path,
      scaled.reduce((sum, signal) => sum + (signal[at] ?? 0), changed.has(path) ? CHANGED_TEST : 0),
    ]),
  );
}
