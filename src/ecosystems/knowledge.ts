// The kinds of thing that an ecosystem knows, besides how to plan a project. Shared code asks every ecosystem in turn.
import type { Declarations } from "./dependency-tables.js";

export interface FileKinds {
  /** Globs of the names of the files that describe a project. */
  manifests: string[];
  /** Globs of the names of other files that its tools find by themselves. */
  settings: string[];
  /** The names of the files that its package managers write to pin versions. */
  lockfiles: string[];
  /** Globs of the paths that tools keep for themselves, and that nobody edits. */
  caches?: string[];
  /** Globs of the paths of installed packages. */
  installed?: string[];
  /** Globs of the paths that building or testing leaves behind. */
  byproducts?: string[];
  /** Globs of the names of sources that a tool loads though nothing refers to them. */
  foundByName?: string[];
}

/** What tells tests from sources. Folders such as `tests` hold tests in every language, and need no rule. */
export interface TestFileRules {
  /** The names that its runners take for a test's. */
  names: RegExp;
  /** Paths at which such a name is not enough, unless the folder is one of tests. */
  nameIsNotEnough?: RegExp;
  /** Paths that are tests, or their helpers, whatever their name. */
  always?: RegExp;
  /** Paths that are sources, whatever their name or folder. */
  never?: RegExp;
  /** Whether a folder called `test`, `spec` or the like holds this file as source. `atTop` is the top of a package. */
  isSourceFolder?(path: string, folder: string, atTop: boolean): boolean;
  /** Whether a runner can be pointed at this test file though it has none of the `names`. */
  isRunnable?(path: string): boolean;
  /** Paths of the files that do nothing but govern how tests are found, run or judged. */
  settings?: RegExp;
  /** Whether this change to a file of mixed content governs tests. `before` is null for a new file. It may throw. */
  changesSettings?(path: string, before: string | null, after: string): boolean;
}

/** How its compilers and runners word a failure. */
export interface FailureWording {
  /** Global patterns for a name that does not exist. The last group that matched is the name. */
  missingName: RegExp[];
  /** A whole module could not be loaded. */
  missingModule?: RegExp;
  /** A global pattern for a line of a trace, whose group is a file. */
  frame?: RegExp;
  /** For traces that name no files: whether it passes through the repository's sources. Null for another kind of trace. */
  passesThroughSource?(trace: string, testFile: string): boolean | null;
  /** Test files that fail with free text, so that an assertion cannot be told from another error. */
  freeText?: RegExp;
}

/** Throws when either text is malformed. */
export type ManifestFormat = (base: string, candidate: string) => Declarations;

export interface Packaging {
  /** Where its package managers get packages, and themselves, when nothing says otherwise. */
  registries: string[];
  /** The operator's variables that name a mirror. */
  mirrorVariables?: RegExp;
  /** Variables that make its tools give up at once where there is no network. */
  offlineVariables?: Record<string, string>;
  /** Paths of the files in which a repository can name another registry. */
  registrySettings?: RegExp;
  /** Commands that only install what the manifests and lockfiles say, without their long options. */
  installs?: RegExp;
  /** The files that those commands read. */
  installsFrom?: string[];
  /** What must run before this command of a resolver, since set-up may have been the project's own. */
  beforeResolving?(command: string): string[];
  /** Where it puts the project's programs, and how a command that starts one by its bare name is known. */
  programs?: { folder: string; startedBy: RegExp };
  /** By a manifest's name. One that cannot be read without running it has none. */
  formats: [name: RegExp, format: ManifestFormat][];
  /** Text in a lockfile that looks like an address, and only stands for the usual registry. */
  registryAlias?: string;
}

/** A language's own way to parse one file, without running it or resolving its imports. */
export interface SyntaxTool {
  name: string;
  /** `$text` names a copy of the file, and `$path` is its place in the repository. It fails if that does not parse. */
  command: string;
  /** A file that it accepts, which shows that the tool is installed. */
  valid: string;
}
