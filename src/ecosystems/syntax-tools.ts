import { fromEach } from "./ecosystems.js";
import type { SyntaxTool } from "./knowledge.js";

/** Null when no tool can speak for this file. `files` are the repository's. */
export function syntaxToolFor(path: string, text: string, files: string[]): SyntaxTool | null {
  return fromEach((ecosystem) => ecosystem.syntaxToolFor?.(path, text, files) ?? undefined)[0] ?? null;
}
