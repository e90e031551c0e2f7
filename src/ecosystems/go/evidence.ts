import { C_STYLE_SWAPS, type EvidenceRules } from "../evidence-rules.js";

const STATEMENT = /^(?!empty)\w+_statement$|^(short_)?var_declaration$/;
const BLOCK = /^(block|statement_list|\w+_case)$/;

export const goEvidence: EvidenceRules = {
  files: /\.go$/,
  isStatement(node, parent) {
    // In a `select`, what stands before the colon is a statement too.
    const colon = parent.children.find(({ type }) => type === ":");
    return STATEMENT.test(node.type) && BLOCK.test(parent.type) && node.start > (colon?.start ?? -1);
  },
  trapped: ({ text }) => `for true {}; ${text}`,
  operations: ["binary_expression", "assignment_statement"],
  swaps: C_STYLE_SWAPS,
  logging: /^(\w+\.)?(s?log|logger)\.[\w.]+\(/i,
};
