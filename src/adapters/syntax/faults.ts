import type { Node } from "web-tree-sitter";
import type { Grammar, SyntaxFault } from "../../core/ports/syntax.js";
import { withTree } from "./grammars.js";
import { pythonFaults, withContinuationsIndented } from "./python-faults.js";

interface Reading {
  /** Where the grammar lost its way. */
  misread: SyntaxFault[];
  /** What the grammar lets through and the language does not. */
  illegal: SyntaxFault[];
  unpairedBrackets: number;
}

export async function newCodeFault(grammar: Grammar, before: string, after: string): Promise<SyntaxFault | null> {
  if (grammar.isUnreliable) return null;
  const now = await read(grammar, after);
  if (now.misread.length + now.illegal.length === 0) return null;
  const was = await read(grammar, before);
  // A file that was misread already may be in a dialect, such as Flow, where every valid new line is one more error.
  const broken = was.misread.length === 0 || now.unpairedBrackets > was.unpairedBrackets;
  const firstNew = (kind: "misread" | "illegal"): SyntaxFault | undefined => {
    const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
    const known = new Set(was[kind].map(({ line }) => oldLines[line - 1]));
    return now[kind].find(({ line }) => !known.has(newLines[line - 1])) ?? now[kind][0];
  };
  if (now.illegal.length > was.illegal.length) return firstNew("illegal") ?? null;
  return broken ? (firstNew("misread") ?? null) : null;
}

function read(grammar: Grammar, text: string): Promise<Reading> {
  return withTree(grammar, grammar.isIndented ? withContinuationsIndented(text) : text, (root) => ({
    misread: errorsIn(root),
    illegal: grammar.isIndented ? pythonFaults(root, text) : [],
    unpairedBrackets: root.hasError ? unpairedBrackets(root) : 0,
  }));
}

/** The innermost errors, which lie nearest to the mistake. */
function errorsIn(root: Node): SyntaxFault[] {
  const faults: SyntaxFault[] = [];
  const pending = root.hasError ? [root] : [];
  for (const node of pending) {
    const faulty = node.children.filter((child) => child.hasError || child.isError);
    for (const child of faulty) pending.push(child);
    if (faulty.length > 0) continue;
    faults.push({ line: node.startPosition.row + 1, text: node.isMissing ? `missing ${node.type}` : "invalid syntax" });
  }
  return faults.sort((a, b) => a.line - b.line);
}

function unpairedBrackets(root: Node): number {
  const count = (...types: string[]): number => root.descendantsOfType(types).filter((node) => !node.isMissing).length;
  return [count("(") - count(")"), count("[") - count("]"), count("{", "${") - count("}")].reduce(
    (sum, surplus) => sum + Math.abs(surplus),
    0,
  );
}
