import type { Node, TreeCursor } from "web-tree-sitter";
import type { Grammar } from "../../core/ports/syntax.js";

const DROPPED = /comment$|^(line_continuation|empty_statement)$/;
const LITERAL = /^(string|template_string|regex|template_literal_type)$|(string|char|character|rune)_literal$/;
const HOLDS_STATEMENTS =
  /^(module|program|source_file|(statement_)?block|(statement|declaration)_list|(class|interface|constructor)_body)$/;
/** In these a last comma changes nothing, as it would in a tuple, a subscript or a macro. */
const COMMA_IS_OPTIONAL = /^(argument_list|arguments|(formal_)?parameters|list|dictionary|set|object|literal_value)$/;
const STATEMENT_BREAK = Symbol();
const LIST_END = Symbol();

export function normaliseText(text: string): string {
  const lines = text.split("\n").map((line) => line.trimEnd());
  return lines.filter(Boolean).join("\n");
}

export function normaliseTree(grammar: Grammar, root: Node, text: string): string {
  const lines: string[][] = [];
  let line: string[] = [];
  for (const token of tokensOf(grammar.isIndented === true, root, text)) {
    if (token === STATEMENT_BREAK) {
      if (line.at(-1) === ";" && !grammar.keepsSemicolons) line.pop();
      if (line.length > 0) lines.push(line);
      line = [];
    } else if (token === LIST_END) {
      if (line.at(-1) === ",") line.pop();
    } else line.push(token);
  }
  return lines.map((tokens) => tokens.join(" ")).join("\n");
}

/** Walks with a cursor, since generated code nests deeper than calls can. */
function* tokensOf(
  isIndented: boolean,
  root: Node,
  text: string,
): Generator<string | typeof STATEMENT_BREAK | typeof LIST_END> {
  const cursor = root.walk();
  const parents: string[] = [];
  try {
    do {
      const [type, parent] = [cursor.nodeType, parents.at(-1) ?? ""];
      if (!DROPPED.test(type) && !(isIndented && isDocstring(cursor, type))) {
        if (HOLDS_STATEMENTS.test(parent) && type !== "{" && type !== ";") yield STATEMENT_BREAK;
        if (COMMA_IS_OPTIONAL.test(parent) && /^[)\]}]$/.test(type)) yield LIST_END;
        if (isIndented && type === "block") yield "{";
        if (!LITERAL.test(type) && cursor.gotoFirstChild()) {
          parents.push(type);
          continue;
        }
        const token = canonical(type, text.slice(cursor.startIndex, cursor.endIndex));
        if (token.trim()) yield token;
      }
      while (!cursor.gotoNextSibling() && cursor.gotoParent()) {
        if (parents.pop() === "block" && isIndented) yield* [STATEMENT_BREAK, "}", STATEMENT_BREAK] as const;
      }
    } while (parents.length > 0);
    yield STATEMENT_BREAK;
  } finally {
    cursor.delete();
  }
}

function canonical(type: string, token: string): string {
  if (type === "string") return token.replace(/^(\w*)'([^'"]*)'$/, '$1"$2"');
  if (type !== "jsx_text") return token;
  return token.replace(/\s+/g, (space, at: number) => {
    if (!space.includes("\n")) return space;
    return at === 0 || at + space.length === token.length ? "" : " ";
  });
}

/** Any string that stands alone as a statement, unless it is an f-string, which runs code. */
function isDocstring(cursor: TreeCursor, type: string): boolean {
  if (type !== "expression_statement") return false;
  const { childCount, firstChild } = cursor.currentNode;
  return childCount === 1 && firstChild?.type === "string" && !/^r?f/i.test(firstChild.text);
}
