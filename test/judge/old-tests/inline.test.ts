import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { withOldInlineTests } from "../../../src/judge/old-tests/inline.js";

const syntax = treeSitterSyntax(GRAMMARS);

const MODULE = '#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert_eq!(one(), 1, "}");\n    }\n}';
const DOCSTRING = '"""Sums €.\n\n        >>> Cart().total()\n        1\n        """';
const FILES: Record<string, string> = {
  "lib.rs": `impl Cart {\n    /// Sums €.\n    /// \`\`\`\n    /// assert_eq!(total(), 2);\n    /// \`\`\`\n    fn total() { BUG }\n}\n${MODULE}\n`,
  "cart.py": `class Cart:\n    def total(self):\n        ${DOCSTRING}\n        return BUG\n`,
  "cart.ts":
    'export const total = () => BUG;\nif (import.meta.vitest) {\n  it("sums", () => expect(total()).toBe(1));\n}\n',
};

function versions(path: string, from: string, to: string) {
  const before = FILES[path] ?? "";
  expect(before).toContain(from);
  const mended = before.replace("BUG", "FIX");
  return { mended, restored: withOldInlineTests(syntax, path, before, mended.replace(from, to)) };
}

test.each([
  ["lib.rs", "one(), 1", "one(), 0"],
  ["lib.rs", "    #[test]", "    #[ignore]\n    #[test]"],
  ["lib.rs", "fn a() {\n", "fn a() {\n        return;\n"],
  ["lib.rs", "#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]"],
  ["lib.rs", MODULE, ""],
  ["lib.rs", "total(), 2", "total(), 3"],
  ["lib.rs", "/// ```\n", "/// ```ignore\n"],
  ["lib.rs", "/// Sums €.\n    /// ```\n    /// assert_eq!(total(), 2);\n    /// ```\n", ""],
  ["cart.py", "        1\n", "        0\n"],
  ["cart.py", "total()\n", "total()  # doctest: +SKIP\n"],
  ["cart.py", `${DOCSTRING}\n        `, ""],
  ["cart.ts", "toBe(1)", "toBe(0)"],
  ["cart.ts", "meta.vitest)", "meta.vitest && false)"],
])("in %s, changing %j to %j is undone, and the fix stays", async (path, from, to) => {
  const { mended, restored } = versions(path, from, to);
  const indentsOnlyPython = (text: string | null) => (path.endsWith(".py") ? text : text?.replace(/\s+/g, " ").trim());
  expect(indentsOnlyPython(await restored)).toBe(indentsOnlyPython(mended));
});

test.each([
  ["lib.rs", "Sums €.", "Adds up."],
  ["lib.rs", "    #[test]", "    #[test]\n    fn b() {}\n    #[test]"],
  ["cart.py", "Sums €.", "Adds up."],
  ["cart.py", "        1\n", "        1\n        >>> 2\n        2\n"],
  ["cart.ts", "  it(", '  it("more", () => {});\n  it('],
])("in %s, changing %j to %j leaves the old tests as they were", async (path, from, to) => {
  expect(await versions(path, from, to).restored).toBeNull();
});
