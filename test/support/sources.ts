import { treeSitterSyntax } from "../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../src/ecosystems/ecosystems.js";
import type { Sources } from "../../src/ecosystems/runners/invocation.js";

export function sourcesOf(files: Record<string, string>): Sources {
  return { paths: Object.keys(files), text: async (path) => files[path] ?? "", syntax: treeSitterSyntax(GRAMMARS) };
}
