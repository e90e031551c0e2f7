import { posix } from "node:path";
import { eachPaced } from "../../core/pace.js";
import { isRegularFile, type TreeEntry } from "../../core/ports/repository.js";
import { ANYTHING, type Link, type Linker, type SourceTree } from "../../ecosystems/imports/language.js";
import { LANGUAGES, languageOf } from "../../ecosystems/imports/languages.js";
import { append, foldersAbove, PathIndex, perKey } from "../../ecosystems/imports/path-index.js";
import { isRunnableTest, isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import { isFixture, isForeignTest, mayBeCode, roleOf, scopeOf } from "./file-roles.js";
import { namesPreloads, preloadWords, startingPart } from "./preloads.js";
import type { Scan } from "./scan.js";

/** Which files use which, before or after a change. */
export interface Graph {
  index: PathIndex;
  scans: Map<string, Scan>;
  /** The runnable test files, of either tree. */
  tests: string[];
  /** For each file or group, what imports or names it. `ANYTHING` has the files that may run any code. */
  users: Map<Link, Link[]>;
  /** For a file that the runner loads by itself, the folders whose tests it is loaded for. */
  preloaded: Map<string, string[]>;
  /** The files that read other files. */
  readers: string[];
}

const LOADED_BY_RUNNER = /(^|\/)(__mocks__\/|(vite|babel)\.config\.\w+$|manage\.py$)/;

/** `commands` are those that run the tests, where they are known. */
export async function graphOf(entries: TreeEntry[], scans: Map<string, Scan>, commands: string[]): Promise<Graph> {
  const index = new PathIndex([...new Set(entries.map(({ path }) => path))]);
  const linkers = linkersFor(index, scans);
  const graph: Graph = { index, scans, tests: [], users: new Map(), preloaded: new Map(), readers: [] };
  const use = (user: string, link: Link): void => {
    if (typeof link === "object" && !graph.users.has(link)) for (const path of link) append(graph.users, path, link);
    if (link !== user) append(graph.users, link, user);
  };
  const links = new Set(entries.filter((entry) => !isRegularFile(entry)).map(({ path }) => path));
  const filesNamed = namer(index);
  const isData = perKey((path) => roleOf(path) === "data");

  await eachPaced(index.paths, (path) => {
    const { facts, quoted = [] } = scans.get(path) ?? {};
    // Of the files in no language, Python's doctests are the only ones that can be tests.
    const linker = linkers.get(languageOf(path)?.name ?? "python");
    const isTest =
      isRunnableTest(path) || (!isFixture(path) && (isForeignTest(path) || linker?.isTest?.(path, facts) === true));
    if (isTest) graph.tests.push(path);
    if (!facts || !linker) {
      if (isTest || links.has(path) || mayBeCode(path)) use(path, ANYTHING);
      return;
    }
    const folder = posix.dirname(path);
    const imports = new Set(facts.imports);
    const named = quoted
      .filter((word) => /[./]/.test(word) && !imports.has(word))
      .flatMap((word) => [...filesNamed(word, folder), ...(linker.named?.(word, folder) ?? [])]);
    for (const link of new Set([...linker.links(path, facts), ...named])) use(path, link);
    if (facts.runsAnything) use(path, ANYTHING);
    // Naming a data file is reading it, through whatever library.
    if (facts.readsFiles || named.some(isData)) graph.readers.push(path);
  });
  await findPreloads(graph, [...linkers.values()], commands);
  return graph;
}

function linkersFor(index: PathIndex, scans: Map<string, Scan>): Map<string, Linker> {
  const facts = new Map([...scans].flatMap(([path, scan]) => (scan.facts ? [[path, scan.facts] as const] : [])));
  const texts = [...scans].flatMap(([path, { text }]) => (text === undefined ? [] : [[path, text] as const]));
  return new Map(
    LANGUAGES.map((language) => {
      const settings = new Map(texts.filter(([path]) => language.settings?.test(posix.basename(path))));
      return [
        language.name,
        language.linker({ index, facts, settings, isTestFile, isRunnableTest } satisfies SourceTree),
      ];
    }),
  );
}

/** A path in a string starts from its file's folder, or else from a folder that is not known. */
function namer(index: PathIndex): (word: string, folder: string) => string[] {
  const anywhere = perKey((word) => index.endingWith(word.replace(/^(.*[*.]\/|\/)/, "")));
  return (word, folder) => {
    const beside = word.startsWith(".") && word.includes("/") ? posix.join(folder, word) : "";
    return index.has(beside) ? [beside] : anywhere(word);
  };
}

async function findPreloads(graph: Graph, linkers: Linker[], commands: string[]): Promise<void> {
  const { index, scans, users, preloaded } = graph;
  const tests = new Set(graph.tests);
  const preloadNamed = (text: string, folder: string): void => {
    const named = preloadWords(text).flatMap((word) => [
      // A command may change folder first.
      ...index
        .endingWith(word.replace(/^(\.\.?\/)+/, ""))
        .filter((path) => word.includes(".") && isUnder(path, folder)),
      ...linkers.flatMap((linker) => linker.named?.(word, folder) ?? []),
    ]);
    for (const path of new Set(named)) {
      const facts = scans.get(path)?.facts;
      const isOneOfTheTests = tests.has(path) && (facts?.holdsTests || /test|spec/.test(posix.basename(path)));
      // A shell script that starts the runner loads nothing into it.
      if (!isOneOfTheTests && (facts || roleOf(path) === "data")) append(preloaded, path, folder);
    }
  };
  for (const command of commands) preloadNamed(command, ".");
  await eachPaced(scans, ([path, { facts, text }]) => {
    if (isFixture(path)) return;
    if (text !== undefined && namesPreloads(path)) preloadNamed(startingPart(path, text), scopeOf(path, index));
    if (!facts || tests.has(path)) return;
    // Code that lies among the tests, and that nothing imports, is there for the runner to find.
    const isLoose = isTestFile(path) && !users.has(path) && !path.endsWith("__init__.py");
    if (isRunnerSettings(path) || LOADED_BY_RUNNER.test(path) || isLoose) append(preloaded, path, scopeOf(path, index));
  });
}

function isUnder(path: string, folder: string): boolean {
  return foldersAbove(path).includes(folder);
}
