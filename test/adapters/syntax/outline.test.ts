import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const syntax = treeSitterSyntax(GRAMMARS);
const PYTHON =
  "NAME = 'é数😀'\nclass Cart:\n    size = 1\n    @property\n    def total(self):\n        def local(): pass\n        return 1\n";

test.each([
  ["a.py", PYTHON, ["variable NAME 1-1", "class Cart 2-7", "method Cart.total 4-7"]],
  [
    "a.js",
    "export const f = () => {\n let local; };\nA.prototype.m = function () {};\nconst o = { g() {}, n: 1 };\nit(() => { let x; });",
    ["function f 1-2", "function A.prototype.m 3-3", "variable o 4-4", "method o.g 4-4"],
  ],
  ["old.js", "(function () {\nfunction f() {}\n})();", ["function f 2-2"]],
  [
    "a.ts",
    "interface I { m(): void }\nexport class A {\n  n = 1;\n  h = () => {};\n}\nnamespace N { function f() {} }",
    ["class I 1-1", "method I.m 1-1", "class A 2-5", "method A.h 4-4", "function N.f 6-6"],
  ],
  [
    "a.go",
    "package a\nconst N = 1\ntype T[K any] struct{}\nfunc (t *T[K]) M() {\n}\nfunc F() {}\n",
    ["variable N 2-2", "class T 3-3", "method T.M 4-5", "function F 6-6"],
  ],
  [
    "a.rs",
    "#[derive(Debug)]\nstruct A<T>(T);\nimpl<T> Show for A<T> { fn show() {} }\nmod m { fn f() {} }\nconst N: u8 = 1;",
    ["class A 1-2", "method A.show 3-3", "function m.f 4-4", "variable N 5-5"],
  ],
  [
    "A.java",
    "class A {\n int n;\n A() {}\n enum B { X; void m() {} }\n}",
    ["class A 1-5", "method A.A 3-3", "class A.B 4-4", "method A.B.m 4-4"],
  ],
  ["notes.md", "class A: pass", []],
])("the definitions of %s are named and placed", async (path, code, expected) => {
  const found = await syntax.definitions(path, Buffer.from(code));
  expect(found.map((it) => `${it.kind} ${it.name} ${it.firstLine}-${it.lastLine}`)).toEqual(expected);
});

test.each([
  ["a.py", PYTHON, "NAME = 'é数😀'\nclass Cart:\n    size = 1\n    @property\n    def total(self):\n        ...\n"],
  [
    "a.ts",
    "class A { m(a: B): C { go(); } }\nconst f = () => { go(); };",
    "class A { m(a: B): C { ... } }\nconst f = () => { ... };",
  ],
  ["a.go", "package a\nfunc F() int {\n\treturn 1\n}\n", "package a\nfunc F() int { ... }\n"],
  ["broken.py", "def f(:\n    return 1\n", "def f(:\n    return 1\n"],
])("the skeleton of %s", async (path, code, expected) => {
  expect(await syntax.skeleton(path, Buffer.from(code))).toBe(expected);
});

test("a skeleton keeps the ends of a long assignment", async () => {
  const rows = (count: number) => "    1,\n".repeat(count);
  expect(await syntax.skeleton("a.py", Buffer.from(`T = [\n${rows(40)}]\n`))).toBe(
    `T = [\n${rows(9)}...\n${rows(9)}]\n`,
  );
});
