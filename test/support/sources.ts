import { treeSitterSyntax } from "../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../src/ecosystems/ecosystems.js";
import type { ReadableTree } from "../../src/ecosystems/runners/invocation.js";

export function sourcesOf(files: Record<string, string>): ReadableTree {
  return { paths: Object.keys(files), text: async (path) => files[path] ?? "", syntax: treeSitterSyntax(GRAMMARS) };
}
