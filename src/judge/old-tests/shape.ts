import type { Syntax, SyntaxNode } from "../../core/ports/syntax.js";

/** Code without its comments, layout and separators. Two pieces that mean the same have the same `key`. */
export interface Shape {
  type: string;
  /** Its tokens, with a space between each two. */
  key: string;
  children: Shape[];
}

const STRING = /^(string|template_string|regex)$|(string|char|character|rune)_literal$/;
const BRACKET = /^[()[\]{}]$/;
/** Jest and Vitest write their snapshots as JavaScript, one statement each. */
const SNAPSHOT = /^\/\/ (Jest|Vitest) Snapshot/;

/** Null for a file that has no grammar, or that its grammar misreads. */
export async function shapeOfFile(syntax: Pick<Syntax, "tree">, path: string, text: string): Promise<Shape | null> {
  const parsed = await syntax.tree(SNAPSHOT.test(text) ? `${path}.js` : path, text.replaceAll("\r\n", "\n"));
  return parsed?.isSound ? shapeOf(parsed.root) : null;
}

export function joined(type: string, children: Shape[]): Shape {
  return { type, key: children.map(({ key }) => key).join(" "), children };
}

export function shapeOf({ type, text, children }: SyntaxNode): Shape {
  if (STRING.test(type)) return { type: "string", key: text.replace(/^(\w*)'([^'"]*)'$/, '$1"$2"'), children: [] };
  if (children.length === 0) return { type, key: text.trim(), children: [] };

  const parts: Shape[] = [];
  let attributes: Shape[] = [];
  let isOutput = false;
  for (const child of children) {
    if (child.type.endsWith("comment")) {
      // What a Go example must print is a comment.
      isOutput ||= type === "block" && /^(\/\/|\/\*)\s*(unordered )?output:/i.test(child.text);
      if (isOutput) parts.push({ type: "output", key: child.text.trim(), children: [] });
    } else if (child.type === "attribute_item") attributes.push(shapeOf(child));
    else if (child.type !== "," && child.type !== ";" && !isDocstring(child)) {
      // Rust's attributes stand beside the item that they belong to.
      parts.push(attributes.length > 0 ? joined("attributed", [...attributes, shapeOf(child)]) : shapeOf(child));
      attributes = [];
    }
  }
  // Formatters add and remove the brackets in `(x) => x`.
  const [only, second] = type === "formal_parameters" ? parts.filter(isField) : [];
  return only?.type === "identifier" && !second ? only : joined(type, parts);
}

function isDocstring({ type, text, children }: SyntaxNode): boolean {
  return type === "expression_statement" && children.length === 1 && /^r?("""|''')/.test(text) && !text.includes(">>>");
}

const isField = ({ type }: Shape): boolean => !BRACKET.test(type);

/** What stands between a list's brackets. */
export function fieldsOf({ children }: Shape): Shape[] {
  return children.filter(isField);
}

/** The shape and all that is in it. `enter` says which shapes to look inside. */
export function* within(shape: Shape, enter: (shape: Shape) => boolean = () => true): Generator<Shape> {
  yield shape;
  if (enter(shape)) for (const child of shape.children) yield* within(child, enter);
}

export function isFunction({ type }: Shape): boolean {
  return /^(arrow_function|function_(expression|declaration|definition|item)|method_(definition|declaration)|func_literal|lambda(_expression)?|closure_expression)$/.test(
    type,
  );
}

export function isCall({ type }: Shape): boolean {
  return /^(call|(call|new|object_creation)_expression|(method|macro)_invocation)$/.test(type);
}

/** How code that checks a result begins, in the usual assertion libraries. */
export const ASSERTION =
  /^(await )?((self|pytest|Assertions|s|suite) ?\. ?)?((debug_)?assert|expect|raises|should|verify|require ?\.|t ?\. ?(?!Run\b|test\b|Parallel\b|Helper\b|Log))/i;

export function isAssertion({ type, key }: Shape): boolean {
  return /^(expression|assert)_statement$/.test(type) && ASSERTION.test(key);
}
