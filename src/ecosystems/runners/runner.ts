import type { ShellWord } from "../../core/shell-steps.js";
import type { WorkTreePaths } from "./checkout.js";
import type { Findings } from "./findings.js";

/** A test runner, or a format that several write. docs/adding-an-ecosystem.md says how to add one. */
export interface Runner {
  name: string;
  /** The programs that the launcher stands in front of, so that the `launch.sh` in the runner's folder sees each call. */
  programs?: string[];
  /** The endings of the sources that `read` needs listed, to tell which file holds a test. */
  sourceEndings?: string[];
  /** A runner whose probe writes records, as those that load into Node, Python and Ruby do, needs no reader. */
  read?(left: LeftBehind): Findings[];
  /** Any program can write such results, so they count only when no runner before this one in the list has any. */
  isLastResort?: true;
  /** Its cases are files that type-check. They count beside any others. */
  checksTypes?: true;
  /** Without this, its suite is always run whole. */
  narrowing?: Narrowing;
}

/** What a test command left behind. */
export interface LeftBehind {
  checkout: WorkTreePaths;
  /** What the command printed. */
  output: string;
  /** The reports that probes kept under this name. */
  reports(name: string): string[];
  /** The JUnit files that the command wrote, by their absolute paths. */
  junitFiles: [path: string, xml: string][];
  /** What a runner's `gather.sh` printed under this name. */
  gathered(name: string): string;
}

/** How a runner's arguments choose its tests. Paths are from the folder that it runs in. */
export interface TestChoice {
  /** The words that do the choosing. All the others are kept. */
  words: ShellWord[];
  /** Null when the runner is left to find its tests. */
  includes: ((path: string) => boolean) | null;
  excludes(path: string): boolean;
}

/** A call of a runner, as the suite has it. */
export interface RunnerCall {
  /** From the repository's root. */
  folder: string;
  words: ShellWord[];
  choice: TestChoice;
}

/** A test file that is to be run. */
export interface ChosenFile {
  /** From the folder that the runner finds its tests in. */
  path: string;
  /** The text of the runner's `manifest` that is nearest to the file, and the file's path from there. */
  manifest: string;
  pathInPackage: string;
}

/** What it takes to point one runner at some of its files. */
export interface Narrowing {
  /** The files that it can run. */
  takes: RegExp;
  /** The file that marks a folder from which it is run. */
  manifest: string | null;
  /** How it is named in a command, up to its arguments. */
  program: RegExp;
  /** How to start it when the suite hides it behind a program that cannot be read, such as make. */
  standalone: string;
  /** How its bare arguments name tests: as paths and globs, also as dotted modules or parts of paths, and so on. */
  names: "paths" | "modules" | "patterns" | "packages" | "nothing";
  /** Its one-letter options whose value may be a path. Long ones are told by their names. */
  shortPathOptions?: string;
  /** Options with a value that choose tests. The new choice replaces them. */
  choosing?: RegExp;
  /** The same, for those with no value. */
  choosingFlags?: RegExp;
  /** Options that turn coverage on. It slows a few files, which would also miss a threshold that is set for all. */
  coverageFlags?: RegExp;
  /** Options that take every word up to the next option. */
  takingLists?: RegExp;
  /** It takes no option after a file. */
  filesComeLast?: true;
  /** A command may start it only to build, so it counts only where it has been seen to run tests. */
  alsoBuilds?: true;
  /** Whether a narrowed call may compile all the dependencies again. `paths` are the repository's. */
  rebuilds?(paths: string[]): boolean;
  /** Whether a call in one package cannot reach the tests of another. `paths` are the repository's. */
  staysInPackage?(paths: string[]): boolean;
  /** The files that must be loaded with any test of this call. */
  alwaysLoaded?(call: RunnerCall, paths: string[]): string[];
  /** The folder from which this call names its tests, with the variable that must then hold it. */
  searchRoot?(call: RunnerCall): { folder: string; variable: string };
  /** The arguments that choose these files. */
  select(files: ChosenFile[]): string[];
  /** Where `select` can only choose whole packages: further arguments, for only the cases that these texts define. */
  selectCases?(texts: string[], call: RunnerCall): string[];
}

export const SCRIPT = /\.[cm]?[jt]sx?$/;

export const asPaths = (files: ChosenFile[]): string[] =>
  files.map(({ path }) => (path.startsWith("-") ? `./${path}` : path));
export const unique = (words: string[]): string[] => [...new Set(words)];
