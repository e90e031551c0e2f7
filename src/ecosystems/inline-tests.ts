import type { SyntaxNode } from "../core/ports/syntax.js";

/** How a language keeps tests inside its source files. */
export interface InlineTests {
  files: RegExp;
  /** Found in every file that holds such tests, which spares parsing the others. */
  sign: RegExp;
  /** Its runner checks every example, with no setting that asks it to. */
  areAlwaysRun?: true;
  /** In the order of the file. */
  slots(root: SyntaxNode, source: string): Slot[];
}

/** A place in a source file that holds tests, or could: a docstring, a doc comment, a module of tests. */
export interface Slot {
  /** What it lies in, and what it is called there. Both are the same in each version of the file. */
  parent: string;
  name: string;
  start: number;
  /** Empty for an item that has no documentation. */
  text: string;
  /** The code of tests. Null for documentation, whose tests are its examples. */
  code: SyntaxNode[] | null;
  /** Where its item ends, and new tests can follow. */
  end: number;
}

export const nameOf = ({ children }: SyntaxNode): string =>
  children.find(({ type }) => /identifier$/.test(type))?.text ?? "";

export const endOf = ({ start, text }: SyntaxNode): number => start + text.trimEnd().length;
