import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const normal = (path: string, code: string) => treeSitterSyntax(GRAMMARS).normalise(path, Buffer.from(code));

test.each([
  ["a.py", 'def f():\n    """Doc."""\n    # why\n    g(\'a\',\n      1,)\n', 'def f():\r\n\tg("a", 1)'],
  ["a.py", "if a: b; c\n", "if a:\n  b\n  c\n"],
  ["a.js", "/** Doc. */\nfunction f() { g('a'); }", 'function f()\n{\n  g("a") // why\n}\n'],
  ["a.jsx", "x = <b>\n  one\n  two\n</b>", "x = <b>one two</b>"],
  ["a.go", "package a\n// F.\nfunc F() { g(1,\n) }", "package a\n\nfunc F() {\n\tg(1)\n}\n"],
  ["a.rs", "/// Doc.\nfn f() { g() }", "fn f() {\n    g()\n}\n"],
  ["A.java", "class A { /* why */ int n; }", "class A {\n  int n;\n}\n"],
  ["notes.md", "a  \n\n\nb", "a\r\nb\r\n"],
])("layout and comments in %s do not matter", async (path, one, other) => {
  expect(await normal(path, one)).toBe(await normal(path, other));
});

test.each([
  ["a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n"],
  ["a.py", "x = 'a  b\\n'", "x = 'a b\\n'"],
  ["a.py", "x = '# a'", "x = '# b'"],
  ["a.py", "x = (1,)", "x = (1)"],
  ["a.js", "function f() { return\n1 }", "function f() { return 1 }"],
  ["a.js", "x = `a  b`", "x = `a b`"],
  ["a.rs", "fn f() { g() }", "fn f() { g(); }"],
  ["a.yml", "a:\n  b: 1", "a:\nb: 1"],
])("meaning in %s does: %j", async (path, one, other) => {
  expect(await normal(path, one)).not.toBe(await normal(path, other));
});

test("generated code of any depth is read", async () => {
  expect(await normal("a.js", `x=1${"+1".repeat(20_000)}`)).toHaveLength(5 + 4 * 20_000);
});
