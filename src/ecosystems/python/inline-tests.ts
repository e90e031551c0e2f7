import type { SyntaxNode } from "../../core/ports/syntax.js";
import { endOf, type InlineTests, nameOf, type Slot } from "../inline-tests.js";

/** The examples in docstrings. */
export const inlineTests: InlineTests = { files: /\.py$/, sign: />>> /, slots: (root) => slotsIn(root, "") };

function slotsIn(node: SyntaxNode, parent: string): Slot[] {
  const isDefinition = /^(function|class)_definition$/.test(node.type);
  const name = isDefinition ? nameOf(node) : "";
  const inner = node.children.flatMap((child) => slotsIn(child, isDefinition ? `${parent}.${name}` : parent));
  const body = isDefinition ? node.children.find(({ type }) => type === "block") : node;
  const first = body?.children.find(({ type }) => type !== "comment");
  if (!first || !(isDefinition || node.type === "module")) return inner;
  const text = isDocstring(first) ? first.text : "";
  return [{ parent, name, start: first.start, text, code: null, end: endOf(node) }, ...inner];
}

/** An f-string is code, and so is a tuple that starts with a string. */
function isDocstring({ type, text, children }: SyntaxNode): boolean {
  const isString = type === "expression_statement" && children.length === 1 && children[0]?.type === "string";
  return isString && /^[ru]?["']/i.test(text);
}
