import type { SyntaxNode } from "../core/ports/syntax.js";

/** What it takes to read a language's coverage, and to plant small faults in it. Types of node are its grammar's. */
export interface EvidenceRules {
  /** The sources whose lines a probe in runners/coverage records. */
  files: RegExp;
  /** Those of them that only declare types, and have nothing to run. */
  declarations?: RegExp;
  /** A type of node that holds what look like statements, and that the compiler leaves out. */
  erased?: string;
  /** Whether the node does something when it runs, and could have another statement put before it. */
  isStatement(node: SyntaxNode, parent: SyntaxNode): boolean;
  /** The statement, behind a loop that never ends. `indent` is what its line begins with. */
  trapped(statement: SyntaxNode, parent: SyntaxNode, indent: string): string;
  /** A first line that keeps a linter in the test command from objecting to such loops. */
  silenceLinters?: string;
  /** The nodes whose operators may be swapped. */
  operations: string[];
  /** Each operator and constant with its mutant. A line gets the first that it has. */
  swaps: [from: string, to: string][];
  /** Matches a statement that only logs, which tests are not expected to watch. */
  logging: RegExp;
  /** Sources that runners run without checking their types, so that only a type checker knows whether they compile. */
  typedApart?: RegExp;
}

export const BOUNDARY_SWAPS: EvidenceRules["swaps"] = [
  ["<", "<="],
  ["<=", "<"],
  [">", ">="],
  [">=", ">"],
];

export const EQUALITY_SWAPS: EvidenceRules["swaps"] = [
  ["==", "!="],
  ["!=", "=="],
];

export const ARITHMETIC_SWAPS: EvidenceRules["swaps"] = [
  ["+", "-"],
  ["-", "+"],
  ["*", "/"],
  ["/", "*"],
  ["+=", "-="],
  ["-=", "+="],
];

/** For the languages that spell these as C does. */
export const C_STYLE_SWAPS: EvidenceRules["swaps"] = [
  ...BOUNDARY_SWAPS,
  ["&&", "||"],
  ["||", "&&"],
  ["===", "!=="],
  ["!==", "==="],
  ...EQUALITY_SWAPS,
  ...ARITHMETIC_SWAPS,
  ["true", "false"],
  ["false", "true"],
];
