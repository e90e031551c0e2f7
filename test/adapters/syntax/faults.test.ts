import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const fault = (path: string, before: string | null, after: string) =>
  treeSitterSyntax(GRAMMARS).newFault(path, before === null ? null : Buffer.from(before), Buffer.from(after));

test.each([
  ["a.py", "x = 1\nf(x)\n"],
  ["a.js", "let x;\nf(<b>{x}</b>);\n"],
  ["a.ts", "let x: number;\nf(<number>x);\n"],
  ["a.tsx", "let x: number;\nf(<b>{x}</b>);\n"],
  ["a.go", "package a\nfunc g() { f(x) }\n"],
  ["a.rs", "struct A;\nfn g() { f(x); }\n"],
  ["A.java", "class A {\nvoid g() { f(x); } }\n"],
])("a lost bracket in %s is found", async (path, good) => {
  expect(await fault(path, null, good)).toBeNull();
  expect(await fault(path, good, good.replace(/\)(?=[^)]*$)/, ""))).toMatchObject({ line: 2 });
});

test.each([
  ["x = 1\n  y = 2\n", 2],
  ["def f():\nx = 1\n", 2],
  ["def f():\n    # only a comment\n", 1],
  ["if a:\n    b\n  c\n", 3],
  ["if a:\n  b\n else:\n  c\n", 3],
  ["if a:\n\tb\n c\n", 3],
  ["x =\ny = 2\n", 1],
  ['x = "#24\ny = "a"\n', 1],
  ["try:\n  a\nb\n", 1],
  ["f(a=1, b)\n", 1],
  ["def f(a=1, b): pass\n", 1],
])("Python's own rules reject %j", async (code, line) => {
  expect(await fault("a.py", "", code)).toMatchObject({ line });
});

test.each([
  "x = [\n      1,\n]\ny = 1 + \\\n      2\n",
  'def f():\n    """Say:\n  (\n"""\n# (comment:\n    return {"a":\n 1}  # :\n',
  "\uFEFFfrom a import *\r\nif a: b\r\n\f\r\nclass A: ...\r\n",
  "def f(a=1, /, *, b=2, c, **d): g(a=1, *b)\n",
  "try:\n  a\nexcept* E:\n  x = r'\\'('\n",
])("Python's own rules accept %j", async (code) => {
  expect(await fault("a.py", "", code)).toBeNull();
});

test.each([
  ["a.jsx", 'x = <label class="a" for={b} />;'],
  ["a.go", "package a\ntype T struct{}"],
])("valid code that trips the grammar of %s is no fault", async (path, code) => {
  expect(await fault(path, null, code)).toBeNull();
});

test("a file that the grammar misreads can be edited, and still cannot lose a bracket", async () => {
  const flow = "function f(a: string): void {\n  g(a);\n}\n";
  expect(await fault("a.js", flow, `${flow}function h(b: number): void {}\n`)).toBeNull();
  expect(await fault("a.js", flow, flow.replace("g(a)", "g(a"))).not.toBeNull();
});

test("a broken file can be repaired a step at a time", async () => {
  expect(await fault("a.py", "a\n  b\nc\n  d\n", "a\nb\nc\n  d\n")).toBeNull();
});

test("a file without a grammar has no faults", async () => {
  expect(await fault("notes.md", "", "((")).toBeNull();
});
