import type { Syntax, SyntaxNode } from "../../core/ports/syntax.js";
import { evidenceRulesFor } from "../../ecosystems/ecosystems.js";
import type { EvidenceRules } from "../../ecosystems/evidence-rules.js";
import { bytesOf, type ChangedSource } from "./sources.js";

export interface Statement {
  node: SyntaxNode;
  parent: SyntaxNode;
  /** The statement that it is part of. */
  outer: Statement | null;
  /** The one after it in its block. */
  next: Statement | null;
  firstLine: number;
  lastLine: number;
}

/** A word, a literal or an operator, with the innermost statement that it is part of. */
export interface CodeToken {
  node: SyntaxNode;
  parent: SyntaxNode;
  line: number;
  statement: Statement | null;
}

export interface ParsedSource {
  path: string;
  text: string;
  rules: EvidenceRules;
  /** In the order written, without comments. */
  tokens: CodeToken[];
}

/** Null for a file in another language, one that does not parse, or one that is not UTF-8. */
export async function parseSource(
  syntax: Syntax,
  { path, lines }: Pick<ChangedSource, "path" | "lines">,
): Promise<ParsedSource | null> {
  const rules = evidenceRulesFor(path);
  const bytes = bytesOf(lines);
  const text = bytes.toString();
  const tree = rules && bytes.equals(Buffer.from(text)) ? await syntax.tree(path, text) : null;
  if (!rules || !tree?.isSound) return null;

  const lineEnds = [...text.matchAll(/\n/g)].map(({ index }) => index);
  const tokens: CodeToken[] = [];
  let line = 1;
  const lineAt = (offset: number): number => {
    // The walk only ever moves forwards.
    while ((lineEnds[line - 1] ?? offset) < offset) line++;
    return line;
  };
  const walk = (parent: SyntaxNode, outer: Statement | null): void => {
    let previous: Statement | null = null;
    for (const node of parent.children.filter(({ type }) => !type.includes("comment") && type !== rules.erased)) {
      const firstLine = lineAt(node.start);
      const own: Statement | null = rules.isStatement(node, parent)
        ? { node, parent, outer, next: null, firstLine, lastLine: firstLine }
        : null;
      // An operator of two words, such as `not in`, is one token.
      if (node.children.length === 0 || node.type.includes(" "))
        tokens.push({ node, parent, line: firstLine, statement: own ?? outer });
      else walk(node, own ?? outer);
      if (!own) continue;
      own.lastLine = lineAt(node.start + node.text.trimEnd().length - 1);
      if (previous) previous.next = own;
      previous = own;
    }
  };
  walk(tree.root, null);
  return { path, text, rules, tokens };
}

/** Tools differ on which line of a statement they count, and a compiler may leave nothing of one to count. */
export function hasRun(statement: Statement, ran: ReadonlySet<number>): boolean {
  for (let each: Statement | null = statement; each; each = each.next) {
    for (let line = each.firstLine; line <= each.lastLine; line++) if (ran.has(line)) return true;
  }
  return false;
}
