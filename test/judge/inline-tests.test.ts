import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../src/ecosystems/ecosystems.js";
import { carryInlineTests } from "../../src/judge/inline-tests/overlay.js";

const syntax = treeSitterSyntax(GRAMMARS);

async function carried(
  path: string,
  texts: [onto: string, from: string, to: string],
  encoding: BufferEncoding = "utf8",
) {
  const [onto, from, to] = texts.map((text) => Buffer.from(text, encoding));
  return Buffer.from(await carryInlineTests(syntax, path, onto, { from, to })).toString(encoding);
}

const EXAMPLE = "/// ```\n    /// assert_eq!(total(), EXPECTED);\n    /// ```\n    ";
const MODULE = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert_eq!(total(), EXPECTED); }\n}";
const DOCSTRING = '"""Sums é.\n\n    >>> total()\n    EXPECTED\n    """\n    ';

/** What stands between « and » is the new test. */
const SOURCES = [
  ["a first module", "lib.rs", `fn total() { BUG } // é«\n\n${MODULE}»\n`],
  [
    "one more case",
    "lib.rs",
    `fn total() { BUG }\n${MODULE.replace("EXPECTED", "1").replace(/}$/, "«    #[test]\n    fn b() { EXPECTED; }\n»}")}\n`,
  ],
  ["a module in a module", "lib.rs", `mod a {\nfn total() { BUG }«\n${MODULE}»\n}\nfn last() {}\n`],
  [
    "a module for one system",
    "lib.rs",
    `fn total() { BUG }«\n${MODULE.replace("(test)", '(all(not(windows), feature = "a", test))')}»\n`,
  ],
  [
    "a bare test and its import",
    "lib.rs",
    "#![no_std]«\n#[cfg(test)]\nuse a::b;»\nfn total() { BUG }«\n\n#[test]\nfn a() { EXPECTED; }»\n",
  ],
  ["a method's first example", "lib.rs", `impl Cart {\n    «${EXAMPLE}»#[inline]\n    fn total() { BUG }\n}\n`],
  ["a crate's first example", "lib.rs", "«//! ```\n//! EXPECTED\n//! ```\n\n»fn total() { BUG }\n"],
  ["a first docstring", "cart.py", `import a\n\ndef total():\n    «${DOCSTRING}»return BUG\n`],
  [
    "an in-source test",
    "cart.ts",
    'export const total = () => BUG;«\n\nif (import.meta.vitest) {\n  it("a", EXPECTED);\n}»\n',
  ],
];
const SAVED: [string, (text: string) => string, BufferEncoding][] = [
  ["plainly", (text) => text, "utf8"],
  ["with a mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf8"],
  ["in Latin-1", (text) => text, "latin1"],
];

test.each(SOURCES)("%s is taken without the fix, and put back beside it", async (_, path, source) => {
  for (const [how, save, encoding] of SAVED) {
    const [base, frozen] = [source.replace(/«.*?»/gs, ""), source.replace(/[«»]/g, "")].map(save);
    const mended = frozen.replace("BUG", "FIX");
    const carry = (onto: string, from: string, to: string) => carried(path, [onto, from, to], encoding);
    expect(await carry(base, base, mended), how).toBe(frozen);
    expect(await carry(mended.replace("EXPECTED", "BENT"), base, frozen), how).toBe(mended);
    expect(await carry(base.replace("BUG", "FIX"), base, frozen), how).toBe(mended);
    expect(await carry(mended, frozen, base), how).toBe(base.replace("BUG", "FIX"));
  }
});

test("the words around a frozen example, and the file's other tests, stay as the fixer left them", async () => {
  const source = (words: string, one: string, two: string) =>
    `def a():\n    """${words}\n\n    >>> a()\n    ${one}\n    """\n\ndef b():\n    """\n    >>> b()\n    ${two}\n    """\n`;
  const fixers = source("Better.", "1", "3");
  expect(await carried("cart.py", [fixers, source("Old.", "0", "2"), source("Old.", "1", "2")])).toBe(fixers);
});

test.each([
  [
    "lib.rs",
    "fn a() {}\n",
    '#[cfg(any(test, feature = "a"))]\nfn b() {}\n#[cfg(all(not(test), unix))]\nfn c() {}\n// ```\n',
  ],
  ["cart.py", "def a():\n    pass\n", 'def a():\n    f"""{b()} >>> 1"""\n'],
  ["cart.ts", "a();\n", "a();\nif (import.meta.vitest) {} else { b(); }\nif (import.meta.vitest || true) { b(); }\n"],
])("in %s, what the product would run is no test", async (path, base, changed) => {
  expect(await carried(path, [base, base, changed])).toBe(base);
});
