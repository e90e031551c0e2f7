import { createRequire } from "node:module";
import { Language, type Node, Parser } from "web-tree-sitter";
import type { Grammar } from "../../core/ports/syntax.js";

// The WebAssembly runtime is one to a process, and so are the parsers that live in it.
let runtime: Promise<void> | undefined;
const parsers = new Map<string, Promise<Parser>>();

/** Calls `read` on the text's tree and then frees the tree, so `read` must keep no node. */
export async function withTree<T>(grammar: Grammar, text: string, read: (root: Node) => T): Promise<T> {
  const parser = parsers.get(grammar.name) ?? loadParser(grammar.name);
  parsers.set(grammar.name, parser);
  const tree = (await parser).parse(digestible(grammar, text));
  if (!tree) throw new Error(`The ${grammar.name} parser gave no tree.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

/** Steers round valid code that a grammar rejects, moving nothing: the tree's positions hold for the real text. */
function digestible({ needsFinalNewline, falseKeywords }: Grammar, text: string): string {
  const respelt = falseKeywords ? text.replace(falseKeywords, (word) => word.toUpperCase()) : text;
  return needsFinalNewline ? `${respelt}\n` : respelt;
}

async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= Parser.init();
  await runtime;
  const file = createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`);
  return new Parser().setLanguage(await Language.load(file));
}
