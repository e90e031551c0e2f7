import type { PathIndex } from "./path-index.js";

/** What a file's text says of what it uses. It holds at any path and commit. */
export interface SourceFacts {
  /** In the language's own notation. */
  imports: string[];
  /** The names by which other files use it, where its path does not tell. */
  declares?: string[];
  /** It may run any code: it imports by a computed name, lists folders or starts programs. */
  runsAnything: boolean;
  readsFiles: boolean;
  holdsTests: boolean;
  /** It has examples that a runner can be told to check. */
  holdsDoctests?: boolean;
}

/** Stands for whatever an import that cannot be followed may lead to. */
export const ANYTHING = Symbol("anything");

/** A file, or many. Give the same array for the same group, so that a package of n files takes n links and not n². */
export type Link = string | readonly string[] | typeof ANYTHING;

/** The files of a repository before and after a change, together. */
export interface SourceTree {
  index: PathIndex;
  facts: Map<string, SourceFacts>;
  /** The texts of the files that some language's `settings` matches. */
  settings: Map<string, string>;
  isTestFile(path: string): boolean;
  isRunnableTest(path: string): boolean;
}

export interface Linker {
  /** What loading the file loads. */
  links(path: string, facts: SourceFacts): Link[];
  /** The modules that a word from a string or a setting would be, if it is meant as one. */
  named?(word: string, folder: string): string[];
  /** Whether a runner takes the file, though it is not named like a test. */
  isTest?(path: string, facts: SourceFacts | undefined): boolean;
}

/** How one language's files use each other. Where it is unsure, it gives too many links and never too few. */
export interface Language {
  name: string;
  files: RegExp;
  /** The names of the files that say how imports are resolved. */
  settings?: RegExp;
  scan(text: string): SourceFacts;
  linker(tree: SourceTree): Linker;
  /** Where imports quote no path: whether the product's code in this text imports a module, given as its path with no ending. */
  importsByName?(from: string, text: string, module: string): boolean;
  /** The name of a project's manifest, and what in it shows that the project is built for another language to load. */
  loadedFromOutside?: { manifest: string; sign: RegExp };
}
