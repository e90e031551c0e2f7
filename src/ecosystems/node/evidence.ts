import { C_STYLE_SWAPS, type EvidenceRules } from "../evidence-rules.js";

const STATEMENT = /^(?!import|export|empty)\w+_statement$|^(lexical|variable)_declaration$/;
const BLOCK = /^(program|statement_block|switch_case|switch_default)$/;
/** These may have one statement, without braces, for a body. */
const BARE_BODY = /^(if_statement|else_clause|while_statement|do_statement|for_statement|for_in_statement)$/;
/** TypeScript takes code after `while (true)` for unreachable, and stops narrowing types in it. */
const ENDLESS = "while (Math.PI) {}";

export const nodeEvidence: EvidenceRules = {
  files: /\.[cm]?[jt]sx?$/,
  declarations: /\.d\.[cm]?ts$/,
  erased: "ambient_declaration",
  isStatement(node, parent) {
    const isLoopHeader = parent.type === "for_statement" && node !== parent.children.at(-1);
    if (node.type === "export_statement") return node.children.some(({ type }) => type === "lexical_declaration");
    return STATEMENT.test(node.type) && (BLOCK.test(parent.type) || BARE_BODY.test(parent.type)) && !isLoopHeader;
  },
  trapped: ({ text }, parent) => (BLOCK.test(parent.type) ? `${ENDLESS} ${text}` : `{ ${ENDLESS} ${text} }`),
  silenceLinters: "/* eslint-disable */",
  operations: ["binary_expression", "augmented_assignment_expression"],
  swaps: C_STYLE_SWAPS,
  logging: /^(this\.)?[#_]?(console|debug|log|logger)\b[\w.?]*\(/,
  typedApart: /\.[cm]?tsx?$/,
};
