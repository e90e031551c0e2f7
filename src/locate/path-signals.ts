import { posix } from "node:path";
import { eachPaced } from "../core/pace.js";
import type { IndexedFile } from "./blob-index.js";
import type { PathFinder } from "./path-finder.js";
import { credit, rarity, type Signal } from "./signal.js";
import { termsIn } from "./terms.js";

/** Issues import whole packages to show a bug, so a module's name says less than a file's. */
const MODULE_WEIGHT = 0.25;
const IMPORTERS = 10;

/** Files whose folders and name have the words. */
export async function pathWordsSignal(files: IndexedFile[], terms: Map<string, number>): Promise<Signal> {
  const pathsByTerm = new Map([...terms.keys()].map((term): [string, string[]] => [term, []]));
  const termsByName = new Map<string, string[]>();
  const termsOfName = (name: string): string[] => {
    const found = termsByName.get(name) ?? termsIn(name);
    termsByName.set(name, found);
    return found;
  };
  await eachPaced(files, ({ path }) => {
    const { dir, name } = posix.parse(path);
    for (const term of new Set([dir, name].flatMap(termsOfName))) pathsByTerm.get(term)?.push(path);
  });
  const signal: Signal = new Map();
  for (const [term, paths] of pathsByTerm) {
    for (const path of paths) credit(signal, path, (terms.get(term) ?? 0) * rarity(paths.length, files.length));
  }
  return signal;
}

/** Files that the issue names or links to. Those that one reference may mean share its weight. */
export async function mentionSignal(find: PathFinder, references: string[]): Promise<Signal> {
  const signal: Signal = new Map();
  await eachPaced(references, (reference) => {
    const paths = find(reference);
    for (const path of paths) {
      const weight = reference.includes(posix.basename(path)) ? 1 : MODULE_WEIGHT;
      signal.set(path, Math.max(signal.get(path) ?? 0, weight / paths.length));
    }
  });
  return signal;
}

/** The repository's files in a traceback: 1 for the innermost, then a half, a third and so on. */
export async function tracebackSignal(find: PathFinder, frames: string[]): Promise<Signal> {
  const signal: Signal = new Map();
  let depth = 0;
  await eachPaced(new Set(frames), (frame) => {
    const paths = find(frame).filter((path) => !signal.has(path) && !isAnotherPackage(frame, path));
    if (paths.length > 0) depth++;
    for (const path of paths) signal.set(path, 1 / depth / paths.length);
  });
  return signal;
}

/** A frame in `json/decoder.py` is not in our `codec/decoder.py`. */
function isAnotherPackage(frame: string, path: string): boolean {
  const theirs = frame.split(/[\\/]/).at(-2);
  const ours = path.split("/").at(-2);
  return theirs !== undefined && ours !== undefined && theirs !== ours;
}

/** Files imported by those `importers` that match best. The fault often lies below the code that an issue speaks of. */
export async function importedBySignal(importers: IndexedFile[], find: PathFinder, match: Signal): Promise<Signal> {
  const best = importers
    .filter(({ path }) => match.has(path))
    .sort((a, b) => (match.get(b.path) ?? 0) - (match.get(a.path) ?? 0));
  const signal: Signal = new Map();
  await eachPaced(best.slice(0, IMPORTERS).entries(), ([rank, importer]) => {
    const paths = new Set(importsOf(importer).flatMap(find));
    for (const path of paths) credit(signal, path, 1 / (rank + 1) / Math.sqrt(paths.size));
  });
  return signal;
}

function importsOf({ path, digest }: IndexedFile): string[] {
  // A Go test shares its subject's package, and has no need to import it.
  if (path.endsWith("_test.go")) return [path.replace(/_test\.go$/, ".go")];
  return digest.imports.map((module) => (module.startsWith(".") ? posix.join(path, "..", module) : module));
}
