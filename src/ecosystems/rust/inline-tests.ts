import type { SyntaxNode } from "../../core/ports/syntax.js";
import { endOf, type InlineTests, nameOf, type Slot } from "../inline-tests.js";

/** `#[test]`, `#[tokio::test]`, `#[cfg(test)]` or `#[cfg(all(unix, test))]`, but not `any(…)` or `not(…)`. */
const ONLY_FOR_TESTS = String.raw`#\[(\w+::|cfg\(|cfg\(all\(\s*(([^(),]+|\w+\(([^()]|\([^()]*\))*\)),)*\s*)?test\b`;
const IS_TEST = new RegExp(`^${ONLY_FOR_TESTS}`);
const OUTER_DOC = /^\/(\/\/|\*\*)/;

/** Items that are compiled only for tests, and the examples in doc comments. */
export const inlineTests: InlineTests = {
  files: /\.rs$/,
  sign: new RegExp(`${ONLY_FOR_TESTS}|\`\`\``),
  areAlwaysRun: true,
  slots: (root, source) => slotsIn(root, "", source),
};

function slotsIn(list: SyntaxNode, parent: string, source: string): Slot[] {
  const spanning = (nodes: SyntaxNode[], otherwise: number): Pick<Slot, "start" | "text"> => {
    const [first, last] = [nodes[0], nodes.at(-1)];
    if (!first || !last) return { start: otherwise, text: "" };
    return { start: first.start, text: source.slice(first.start, endOf(last)) };
  };
  const ownDocs = list.children.filter(({ text }) => /^\/[/*]!/.test(text));
  const top = spanning(ownDocs, list.type === "source_file" ? Number(source.startsWith("\uFEFF")) : list.start + 1);
  const slots: Slot[] = [{ parent, name: "!", ...top, code: null, end: top.start + top.text.length }];

  let lead: SyntaxNode[] = [];
  for (const node of list.children.filter((each) => !ownDocs.includes(each) && !/^[{},]$/.test(each.type))) {
    if (/comment$|^attribute_item$/.test(node.type)) {
      if (node.type === "attribute_item" || OUTER_DOC.test(node.text)) lead.push(node);
      continue;
    }
    const body = node.children.find(({ type }) => /^(declaration|field_declaration|enum_variant)_list$/.test(type));
    const heading = node.type === "impl_item" && body ? source.slice(node.start, body.start).trim() : nameOf(node);
    const name = `${node.type} ${heading}`;
    const remark = /^[ \t]*\/\/.*/.exec(source.slice(endOf(node)))?.[0] ?? "";
    const place = { parent, name, end: endOf(node) + remark.length };
    // A field or a variant that only tests have is part of the type, which the product's code builds.
    if (lead.some(({ text }) => IS_TEST.test(text)) && /^(source_file|declaration_list)$/.test(list.type)) {
      slots.push({ ...place, ...spanning([...lead, node], 0), code: [...lead, node] });
    } else {
      const docs = lead.filter(({ text }) => OUTER_DOC.test(text));
      slots.push({ ...place, ...spanning(docs, (lead[0] ?? node).start), code: null });
      if (body) slots.push(...slotsIn(body, `${parent}::${name}`, source));
    }
    lead = [];
  }
  return slots;
}
