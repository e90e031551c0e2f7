import { expect, test } from "vitest";
import { LARGEST_PARSED_FILE } from "../../../src/adapters/syntax/parsers.js";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const syntax = treeSitterSyntax(GRAMMARS);
const functions = (count: number) =>
  Array.from({ length: count }, (_, at) => `function f${at}() {\n  return ${at}; // é\n}\n`).join("");

test("a large file reads off the event loop as its first function does on it", async () => {
  const read = async (text: string) => {
    const content = Buffer.from(text);
    return {
      definition: (await syntax.definitions("a.js", content))[0],
      skeleton: (await syntax.skeleton("a.js", content)).slice(0, 15),
      normal: (await syntax.normalise("a.js", content)).slice(0, 15),
      node: (await syntax.tree("a.js", text))?.root.children[0],
      fault: await syntax.newFault("a.js", content, Buffer.from(`let = = 1;\n${text}`)),
    };
  };
  const small = await read(functions(2));
  expect(small).toMatchObject({ definition: { name: "f0" }, node: { start: 0 }, fault: { line: 1 } });
  expect(await read(functions(2000))).toEqual(small);
});

test("a file past the limit has no grammar", async () => {
  const text = `function (${" ".repeat(LARGEST_PARSED_FILE)}`;
  expect(await syntax.newFault("a.js", null, Buffer.from(text))).toBeNull();
  expect(await syntax.tree("a.js", text)).toBeNull();
});

test.each([7000, 40_000])("brackets nested %i deep overflow no stack", async (depth) => {
  const content = Buffer.from(`x = ${"[".repeat(depth)}${"]".repeat(depth)}\n`);
  for (const path of ["a.py", "a.js"]) {
    expect(await syntax.skeleton(path, content)).toMatch(/^x = \[/);
    expect(await syntax.normalise(path, content)).toMatch(/^x = \[/);
    expect((await syntax.definitions(path, content)).length).toBeLessThan(2);
  }
});
