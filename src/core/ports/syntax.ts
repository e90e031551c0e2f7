import type { ShellStep } from "../shell-steps.js";

export interface SyntaxFault {
  line: number;
  /** What is wrong there, such as "unexpected indent". */
  text: string;
}

export interface Definition {
  /** Qualified with dots by what encloses it: `Cart.total`. */
  name: string;
  /** Interfaces, structs, enums, traits and type aliases count as classes. */
  kind: "class" | "function" | "method" | "variable";
  /** Counted from 1, both included. Decorators and attributes belong to the definition. */
  firstLine: number;
  lastLine: number;
}

/** A node of a syntax tree. Its `type` is the grammar's own name for it. */
export interface SyntaxNode {
  type: string;
  /** Where its text begins in the file's, in UTF-16 units. */
  start: number;
  text: string;
  /** Punctuation and comments included. */
  children: SyntaxNode[];
}

/** How one language is parsed. It is plain data, since large files are parsed in another process. */
export interface Grammar {
  /** As `@vscode/tree-sitter-wasm` calls it. */
  name: string;
  endings: string[];
  /** Blocks are made by indentation, and a string that stands alone is a comment. */
  isIndented?: true;
  /** A block's last semicolon changes its meaning. */
  keepsSemicolons?: true;
  /** It rejects a last declaration with no newline after it. */
  needsFinalNewline?: true;
  /** A global pattern for valid words that it takes for keywords. They are parsed in capitals. */
  falseKeywords?: RegExp;
  /** It rejects so much valid code, such as any that uses macros, that its errors mean nothing. */
  isUnreliable?: true;
}

/** Syntax trees, by the language that a path's ending names. */
export interface Syntax {
  /** A syntax error that `after` has and `before` had not; null when there is none, or no grammar for the file. */
  newFault(path: string, before: Uint8Array | null, after: Uint8Array): Promise<SyntaxFault | null>;
  /** The file with `...` for function bodies and the middle of long assignments; whole when it does not parse. */
  skeleton(path: string, content: Uint8Array): Promise<string>;
  /** Classes, functions, methods and top-level variables, in order; nothing that is local to a function. */
  definitions(path: string, content: Uint8Array): Promise<Definition[]>;
  /** One statement a line, without comments, docstrings or layout, so that files which mean the same read the same. */
  normalise(path: string, content: Uint8Array): Promise<string>;
  /** The simple commands of a Bash command, in the order written. Null when it does not parse. */
  shellSteps(command: string): Promise<ShellStep[] | null>;
  /** Null when there is no grammar for the file. `isSound` is false when the grammar had to guess at part of it. */
  tree(path: string, text: string): Promise<{ root: SyntaxNode; isSound: boolean } | null>;
  /** The tree of a Bash script. */
  shellTree(script: string): Promise<{ root: SyntaxNode; isSound: boolean } | null>;
}
