import type { Node } from "web-tree-sitter";
import type { SyntaxFault } from "../../core/ports/syntax.js";

/** A logical line: brackets, strings and backslashes may carry it over several lines of the file. */
interface Statement {
  line: number;
  indent: string;
  lastToken: string;
  unclosedString?: true;
}

const STRING = /"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'/;
const TOKEN = new RegExp(String.raw`${STRING.source}|#[^\n]*|\\?\n|import\s*\*|\w+|\S`, "gs");
const NEEDS_OPERAND = /^(?:[-+*/%&|^<>=@~]|and|or|not|in|is|if|else)$/;

/** Mistakes that Python rejects and tree-sitter's grammar reads without complaint. */
export function pythonFaults(root: Node, text: string): SyntaxFault[] {
  return [...layoutFaults(statementsOf(text)), ...unfinishedTries(root), ...misplacedArguments(root)];
}

/** The grammar takes a line inside brackets for the end of a block when it is indented less than its statement. */
export function withContinuationsIndented(text: string): string {
  const indents = new Map(statementsOf(text).map(({ line, indent }) => [line, indent]));
  let indent = "";
  const lines = text.split("\n").map((line, index) => {
    indent = indents.get(index + 1) ?? indent;
    return line.startsWith(indent) ? line : indent + line;
  });
  return lines.join("\n");
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let open: Statement | null = null;
  let [line, lineStart, depth] = [1, 0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "\n") {
      lineStart = index + 1;
      if (depth <= 0) open = null;
    } else if (token !== "\\\n" && !token.startsWith("#")) {
      if (!open) {
        open = { line, indent: text.slice(lineStart, index).replace(/^.*\f/, ""), lastToken: token };
        statements.push(open);
      }
      open.lastToken = token;
      if (token === '"' || token === "'") open.unclosedString = true;
      if ("([{".includes(token)) depth++;
      if (")]}".includes(token)) depth--;
    }
    if (token.includes("\n")) line += token.split("\n").length - 1;
  }
  return statements;
}

function layoutFaults(statements: Statement[]): SyntaxFault[] {
  const faults: SyntaxFault[] = [];
  let levels = [""];
  let opensBlock = false;
  for (const { line, indent, lastToken, unclosedString } of statements) {
    if (unclosedString) faults.push({ line, text: "a string is not closed" });
    const deeper = indent.length > (levels.at(-1) ?? "").length;
    if (deeper && !opensBlock) faults.push({ line, text: "unexpected indent" });
    else if (opensBlock && !deeper) faults.push({ line, text: "expected an indented block" });
    else if (deeper ? !indent.startsWith(levels.at(-1) ?? "") : !levels.includes(indent)) {
      faults.push({ line, text: "the indentation matches no enclosing block" });
    }
    if (NEEDS_OPERAND.test(lastToken)) faults.push({ line, text: `nothing follows "${lastToken}"` });
    levels = [...levels.filter((level) => level.length < indent.length), indent];
    opensBlock = lastToken === ":";
  }
  if (opensBlock) faults.push({ line: statements.at(-1)?.line ?? 1, text: "expected an indented block" });
  return faults;
}

function unfinishedTries(root: Node): SyntaxFault[] {
  return root
    .descendantsOfType("try_statement")
    .filter((node) => !node.namedChildren.some(({ type }) => /^(except|finally)_/.test(type)))
    .map((node) => faultAt(node, "try without except or finally"));
}

function misplacedArguments(root: Node): SyntaxFault[] {
  return root
    .descendantsOfType(["keyword_argument", "default_parameter", "typed_default_parameter"])
    .flatMap((node) => {
      let next = node.nextNamedSibling;
      while (next && (next.isExtra || next.type === "positional_separator")) next = next.nextNamedSibling;
      if (!next || next.text.startsWith("*") || /keyword_argument|default_parameter/.test(next.type)) return [];
      if (node.type === "keyword_argument") return [faultAt(next, "a positional argument follows a keyword argument")];
      const keywordOnly = node.parent?.namedChildren.some(
        (it) => it.startIndex < node.startIndex && it.text[0] === "*",
      );
      return keywordOnly ? [] : [faultAt(next, "a parameter without a default follows one with a default")];
    });
}

function faultAt(node: Node, text: string): SyntaxFault {
  return { line: node.startPosition.row + 1, text };
}
