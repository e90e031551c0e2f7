import { posix } from "node:path";
import type { Folder } from "../../ecosystems/folder.js";
import type { DetectedProject } from "./projects.js";

/** What a project's files say of the world outside it. */
export interface References {
  /** Tracked files and folders that they name, from the repository's root. */
  paths: Set<string>;
  /** Modules that they import by name. */
  names: Set<string>;
  /** The first word and the extension of each short string, which may show that they run another language. */
  words: Set<string>;
}

const SETTINGS = ["**/*.{json,toml,cfg,ini,txt,in,xml,yaml,yml,mod,work,sh,gradle}", "**/{Makefile,Gemfile}"];
const GENERATED = ["**/*{-lock.json,-lock.yaml,shrinkwrap.json,.min.js}"];
const RELATIVE = /(?<![\w./])\.\.?(?:\/[\w@.+-]*)+|(?<=["' :=])\.\.(?=["'\s])/g;
/** Such as `../lib/dist/index.js`, which a build makes from the folder above it. */
const BUILT = /^(.+)\/(?:dist|build|lib|out|target)(?:\/.*)?$/;
const STRING = /["'`]([\w@./ -]{1,200})["'`]/g;
/** Code that climbs out of its folder and then names another, as `Path(__file__).parents[2] / "api"` does. */
const CLIMBS = /["'`]\.\.["'`]|\.parents?\b|dirname\(/;

/** Each tracked file and folder, by the ways in which code may name it. */
export function spellingsOf(root: Folder): Map<string, string> {
  const spellings = new Map([[".", "."]]);
  for (const path of root.paths) {
    spellings.set(path, path);
    const stem = path.replace(/(?<=[^/])\.\w+$/, "");
    if (!spellings.has(stem)) spellings.set(stem, path);
    for (let folder = posix.dirname(path); spellings.get(folder) !== folder; folder = posix.dirname(folder)) {
      spellings.set(folder, folder);
    }
  }
  return spellings;
}

/**
 * Reads a project's sources and settings as text, so that one rule finds `file:../lib`, `replace x => ../lib`,
 * `-e ../lib`, `path = "../lib"` and a relative import. A path found wrongly only costs a suite's run.
 */
export async function referencesOf(
  { folder, ecosystem }: DetectedProject,
  spellings: Map<string, string>,
): Promise<References> {
  const found: References = { paths: new Set(), names: new Set(), words: new Set() };
  const take = (from: string, written: string): void => {
    const path = posix.join(from, written).replace(/\/$/, "");
    // TypeScript imports `a.js` for `a.ts`.
    const tracked = spellings.get(path) ?? spellings.get(path.replace(/\.\w+$/, ""));
    if (tracked) found.paths.add(tracked);
    else if (BUILT.test(written)) take(from, written.replace(BUILT, "$1"));
  };
  const files = folder.matching([...ecosystem.sources, ...SETTINGS], GENERATED);
  const own = new Set(folder.matching([...ecosystem.sources, ...ecosystem.markers]));
  for await (const { path, text } of folder.texts(files)) {
    const here = posix.dirname(folder.fromRoot(path));
    for (const written of new Set(text.match(RELATIVE))) {
      take(here, written);
      // Tests run in the project's folder.
      if (/\w/.test(written)) take(folder.path, written);
    }
    const climbs = CLIMBS.test(text);
    for (const [, string = ""] of text.matchAll(STRING)) {
      if (own.has(path)) found.words.add(string.replace(/ .*/, "")).add(posix.extname(string));
      if (!climbs || !/^\w/.test(string)) continue;
      for (const from of new Set([".", folder.path, posix.dirname(folder.path)])) take(from, string);
    }
    for (const [, entered = ""] of text.matchAll(/(?:\bcd|--prefix|--cwd|--dir| -C)[ =](\w[\w./-]*)/g))
      take(folder.path, entered);
    for (const name of ecosystem.names?.usedIn(text) ?? []) found.names.add(name);
  }
  return found;
}
