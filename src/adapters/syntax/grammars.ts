import { createRequire } from "node:module";
import { extname } from "node:path";
import { Language, type Node, Parser } from "web-tree-sitter";

const GRAMMARS: Record<string, string> = {
  ".py": "python",
  ".pyi": "python",
  ".js": "javascript",
  ".jsx": "javascript",
  ".mjs": "javascript",
  ".cjs": "javascript",
  ".ts": "typescript",
  ".mts": "typescript",
  ".cts": "typescript",
  ".tsx": "tsx",
  ".go": "go",
  ".rs": "rust",
  ".java": "java",
};

// The WebAssembly runtime is one to a process, and so are the parsers that live in it.
let runtime: Promise<void> | undefined;
const parsers = new Map<string, Promise<Parser>>();

export function grammarOf(path: string): string | undefined {
  return GRAMMARS[extname(path)];
}

/** Calls `read` on the text's tree and then frees the tree, so `read` must keep no node. */
export async function withTree<T>(grammar: string, text: string, read: (root: Node) => T): Promise<T> {
  const parser = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, parser);
  const tree = (await parser).parse(digestible(grammar, text));
  if (!tree) throw new Error(`The ${grammar} parser gave no tree.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

/** Steers round valid code that a grammar rejects, moving nothing: the tree's positions hold for the real text. */
function digestible(grammar: string, text: string): string {
  // Go's wants a newline after the last declaration.
  if (grammar === "go") return `${text}\n`;
  // JavaScript's takes the attribute in `<p class="a">` for a keyword.
  return grammar === "javascript"
    ? text.replace(/(?<=\s)(?:class|for|default|in)(?==["'{])/g, (word) => word.toUpperCase())
    : text;
}

async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= Parser.init();
  await runtime;
  const file = createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`);
  return new Parser().setLanguage(await Language.load(file));
}
