import type { Node } from "web-tree-sitter";
import type { SyntaxNode } from "../../core/ports/syntax.js";

/** Generated code nests deeper than calls can. */
const DEEPEST = 300;

/** A tree in a form that passes cheaply between processes. Each node is four numbers: its type, depth, start and end. */
export interface FlatTree {
  types: string[];
  nodes: Int32Array;
}

export function flatTree(root: Node): FlatTree {
  const types = new Map<string, number>();
  const nodes: number[] = [];
  const cursor = root.walk();
  function add(depth: number): void {
    const { nodeType, startIndex, endIndex } = cursor;
    const type = types.get(nodeType) ?? types.size;
    types.set(nodeType, type);
    nodes.push(type, depth, startIndex, endIndex);
    if (depth >= DEEPEST || !cursor.gotoFirstChild()) return;
    do add(depth + 1);
    while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  try {
    add(0);
  } finally {
    cursor.delete();
  }
  return { types: [...types.keys()], nodes: Int32Array.from(nodes) };
}

/** The tree as plain data, which outlives the parser's own. */
export function plainTree({ types, nodes }: FlatTree, source: string): SyntaxNode {
  const open: SyntaxNode[] = [];
  for (let at = 0; at < nodes.length; at += 4) {
    const [type = 0, depth = 0, start = 0, end = 0] = [nodes[at], nodes[at + 1], nodes[at + 2], nodes[at + 3]];
    const node = { type: types[type] ?? "", start, text: source.slice(start, end), children: [] };
    open[depth - 1]?.children.push(node);
    open[depth] = node;
  }
  return open[0] as SyntaxNode;
}
