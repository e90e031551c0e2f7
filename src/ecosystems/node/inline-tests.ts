import type { SyntaxNode } from "../../core/ports/syntax.js";
import { endOf, type InlineTests } from "../inline-tests.js";

/** Vitest's in-source tests. */
export const inlineTests: InlineTests = {
  files: /\.[cm]?[jt]sx?$/,
  sign: /import\.meta\.vitest/,
  slots: (root, source) => [
    // A file's first block of tests goes at its end.
    { parent: "", name: "file", start: 0, text: "", code: null, end: source.trimEnd().length },
    ...root.children.filter(isBlockOfTests).map((node) => ({
      parent: "",
      name: "vitest",
      start: node.start,
      text: node.text,
      code: [node],
      end: endOf(node),
    })),
  ],
};

/** What an `else` holds would run in the product, and so would the block itself after an `||`. */
function isBlockOfTests({ type, children }: SyntaxNode): boolean {
  const [, condition, , otherwise] = children;
  return (
    type === "if_statement" && !otherwise && /^\(\s*import\.meta\.vitest\s*(&&[^|?,]*)?\)$/.test(condition?.text ?? "")
  );
}
