import type { Node } from "web-tree-sitter";
import type { ShellStep } from "../../core/shell-steps.js";
import { withTree } from "./grammars.js";

const REPEATING = /^(for_statement|c_style_for_statement|while_statement|function_definition)$/;
const SUBSHELL = /^(subshell|command_substitution|process_substitution)$/;

export function shellSteps(command: string): Promise<ShellStep[] | null> {
  return withTree({ name: "bash", endings: [] }, command, (root) =>
    root.hasError ? null : root.descendantsOfType("command").flatMap((node) => (node ? [stepOf(node)] : [])),
  );
}

function stepOf(command: Node): ShellStep {
  const around: Node[] = [];
  for (let node = command.parent; node; node = node.parent) around.unshift(node);
  const words = [command.childForFieldName("name"), ...command.childrenForFieldName("argument")];
  return {
    start: command.startIndex,
    end: command.endIndex,
    words: words.flatMap((word) =>
      word ? [{ start: word.startIndex, end: word.endIndex, value: literal(word) }] : [],
    ),
    subshells: around.filter(({ type }) => SUBSHELL.test(type)).map(({ startIndex }) => startIndex),
    repeats: around.some(({ type }) => REPEATING.test(type)),
  };
}

function literal(node: Node | null): string | null {
  switch (node?.type) {
    case "word":
    case "number":
      return node.text.replace(/\\(.)/gs, "$1");
    case "raw_string":
      return node.text.slice(1, -1);
    case "string":
      return node.namedChildren.every((part) => part?.type === "string_content")
        ? node.text.slice(1, -1).replace(/\\([$`"\\])/g, "$1")
        : null;
    case "command_name":
    case "concatenation": {
      const parts = node.children.map(literal);
      return parts.includes(null) ? null : parts.join("");
    }
    default:
      return null;
  }
}
