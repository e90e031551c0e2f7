import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { applyEdit } from "../../../src/core/edit/apply.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";

const syntax = treeSitterSyntax(GRAMMARS);

async function edit(path: string, content: string, search: string, replace: string) {
  const result = await applyEdit({ path, search, replace }, Buffer.from(content), syntax);
  return result.kind === "refused" ? result.reason : Buffer.from(result.content).toString();
}

test("an edit in a line of 5 MB changes its own bytes alone, while the event loop turns", async () => {
  const half = "f(1);".repeat(500_000);
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  const edited = await edit("bundle.js", `${half}total(0);${half}\r\n`, "total(0)", "total(1)");
  expect(edited === `${half}total(1);${half}\r\n`).toBe(true);
  expect(hasTurned).toBe(true);
});

test("a long search is found among 200,000 lines that all nearly begin it, and a miss is explained", async () => {
  const [content, search] = [`${"a\n".repeat(200_000)}b\n`, "a\n".repeat(5000)];
  expect((await edit("a.txt", content, `${search}b\n`, `${search}c\n`)).slice(-6)).toBe("a\na\nc\n");
  expect(await edit("a.txt", content, `${search}x\n`, "")).toMatch(/^The search is not in a.txt/);
});

test("a file is edited up to 500,000 lines, and refused past that", async () => {
  expect((await edit("a.txt", `${"\n".repeat(499_999)}a\n`, "a", "b")).trim()).toBe("b");
  expect(await edit("a.txt", `${"\n".repeat(500_000)}a\n`, "a", "b")).toContain("500,000 lines at most");
});
