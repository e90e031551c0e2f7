import type { Node } from "web-tree-sitter";
import type { Definition } from "../../core/ports/syntax.js";

// Node types, over all the grammars: where two share a name, they mean the same by it.
const CLASS =
  /^(class(_definition)?|(abstract_class|class|interface|enum|record|annotation_type|type_alias)_declaration|(struct|enum|union|trait|type)_item|type_spec|type_alias)$/;
const FUNCTION =
  /^((function|method)_definition|(generator_function|function|method|constructor|compact_constructor)_declaration|function_(signature_)?item|(abstract_method|method|function)_signature|macro_definition)$/;
const FUNCTION_VALUE = /^(arrow_function|function_expression|generator_function|func_literal)$/;
const BINDING =
  /^(assignment|assignment_expression|variable_declarator|(public_)?field_definition|pair|(const|var)_spec|(const|static)_item)$/;
const NAMESPACE = /^(mod_item|internal_module)$/;
const WRAPPER = /^(decorated_definition|export_statement)$/;
const LONG_ASSIGNMENT_LINES = 30;
const LINES_KEPT_AT_EACH_END = 10;

interface Scope {
  names: string[];
  inside: "module" | "class" | "value";
}

interface Element {
  node: Node;
  kind: Definition["kind"];
  /** Null for a callback. */
  name: string | null;
  body: Node | null;
}

export function definitionsOf(root: Node): Definition[] {
  return elementsOf(root).flatMap(({ node, kind, name }) => {
    if (name === null) return [];
    let first = node.parent && WRAPPER.test(node.parent.type) ? node.parent : node;
    while (first.previousNamedSibling && /^(attribute_item|decorator)$/.test(first.previousNamedSibling.type)) {
      first = first.previousNamedSibling;
    }
    return [{ name, kind, firstLine: first.startPosition.row + 1, lastLine: node.endPosition.row + 1 }];
  });
}

export function skeletonOf(root: Node, text: string): string {
  const elements = elementsOf(root);
  let [skeleton, from] = ["", 0];
  for (const [index, { node, kind, body }] of elements.entries()) {
    const holdsFunctions = (elements[index + 1]?.node.startIndex ?? Infinity) < node.endIndex;
    if (body) {
      skeleton += text.slice(from, body.startIndex) + (text[body.startIndex] === "{" ? "{ ... }" : "...");
      from = body.endIndex;
    } else if (kind === "variable" && !holdsFunctions) {
      skeleton += text.slice(from, node.startIndex) + shorten(text.slice(node.startIndex, node.endIndex));
      from = node.endIndex;
    }
  }
  return skeleton + text.slice(from);
}

function shorten(assignment: string): string {
  const lines = assignment.split("\n");
  if (lines.length <= LONG_ASSIGNMENT_LINES) return assignment;
  return [...lines.slice(0, LINES_KEPT_AT_EACH_END), "...", ...lines.slice(-LINES_KEPT_AT_EACH_END)].join("\n");
}

/** In the file's order. It keeps its own stack, since generated code nests deeper than calls can. */
function elementsOf(root: Node): Element[] {
  const elements: Element[] = [];
  const pending: [Node, Scope][] = [[root, { names: [], inside: "module" }]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, scope] = next;
    const { element, inner } = classify(node, scope);
    if (element) elements.push(element);
    if (inner) for (const child of node.namedChildren.toReversed()) pending.push([child, inner]);
  }
  return elements;
}

/** What a node defines, and the scope of its children if they are worth a visit. */
function classify(node: Node, scope: Scope): { element?: Element; inner?: Scope } {
  const { type } = node;
  if (FUNCTION.test(type)) return { element: functionElement(node, node, scope) };
  if (FUNCTION_VALUE.test(type)) {
    if (wrapsModule(node)) return { inner: { ...scope, inside: "module" } };
    return { element: { node, kind: "function", name: null, body: node.childForFieldName("body") } };
  }
  if (type === "impl_item") return { inner: { names: [...scope.names, ...ownerOf(node, "type")], inside: "class" } };
  if (NAMESPACE.test(type)) return { inner: { names: namesOf(node, scope), inside: "module" } };
  if (CLASS.test(type)) {
    const names = namesOf(node, scope);
    const name = names.length > scope.names.length ? names.join(".") : null;
    return { element: { node, kind: "class", name, body: null }, inner: { names, inside: "class" } };
  }
  if (!BINDING.test(type)) return { inner: scope };
  const value = node.childForFieldName("value") ?? node.childForFieldName("right");
  if (value && FUNCTION_VALUE.test(value.type)) return { element: functionElement(node, value, scope) };
  const names = namesOf(node, scope);
  const inner: Scope = { names, inside: "value" };
  if (scope.inside !== "module" || type === "pair") return { inner };
  return { element: { node, kind: "variable", name: names.join("."), body: null }, inner };
}

function functionElement(node: Node, value: Node, scope: Scope): Element {
  const receiver = ownerOf(node, "receiver");
  const name = namesOf(node, { ...scope, names: [...scope.names, ...receiver] }).join(".");
  const kind = scope.inside === "module" && receiver.length === 0 ? "function" : "method";
  return { node, kind, name, body: value.childForFieldName("body") };
}

function namesOf(node: Node, scope: Scope): string[] {
  const name = ["name", "left", "key", "property"].map((field) => node.childForFieldName(field)).find(Boolean);
  return name ? [...scope.names, name.text] : scope.names;
}

/** The type that a method with a receiver, or an `impl`, belongs to, without pointers and parameters. */
function ownerOf(node: Node, field: string): string[] {
  const owner = node.childForFieldName(field)?.descendantsOfType("type_identifier")[0];
  return owner ? [owner.text] : [];
}

/** `(function () { ... })()` holds a whole module in older JavaScript. */
function wrapsModule(node: Node): boolean {
  return node.parent?.type === "parenthesized_expression";
}
