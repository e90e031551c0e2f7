import type { SyntaxNode } from "../../core/ports/syntax.js";
import { ARITHMETIC_SWAPS, BOUNDARY_SWAPS, EQUALITY_SWAPS, type EvidenceRules } from "../evidence-rules.js";

/** An import that never runs is there for a type checker or for another version of Python. */
const STATEMENT = /^(?!import|future|pass|global|nonlocal)\w+_statement$/;

/** A docstring, `...` or a bare annotation compiles to nothing. */
function isInert({ type, children: [first] }: SyntaxNode): boolean {
  if (type !== "expression_statement" || !first) return false;
  if (first.type === "assignment") return !first.children.some((child) => child.type === "=");
  return ["string", "concatenated_string", "ellipsis"].includes(first.type);
}

export const pythonEvidence: EvidenceRules = {
  files: /\.pyi?$/,
  declarations: /\.pyi$/,
  isStatement: (node, parent) =>
    STATEMENT.test(node.type) && ["module", "block"].includes(parent.type) && !isInert(node),
  trapped: ({ text }, _, indent) => `while True: pass  # noqa\n${indent}${text}`,
  operations: ["comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"],
  swaps: [
    ...BOUNDARY_SWAPS,
    ["and", "or"],
    ["or", "and"],
    ...EQUALITY_SWAPS,
    ["is", "is not"],
    ["is not", "is"],
    ["in", "not in"],
    ["not in", "in"],
    ...ARITHMETIC_SWAPS,
    ["True", "False"],
    ["False", "True"],
  ],
  logging: /^(self\.)?_?(log|logger|logging|warnings)\.[\w.]+\(/i,
  typedApart: /\.py$/,
};
