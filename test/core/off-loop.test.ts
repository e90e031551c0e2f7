import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { offLoop } from "../../src/core/off-loop.js";
import { scratchFolder } from "../support/sandboxes.js";

const LARGE = 1_000_000;

/** Runs this function's own source in the child. */
function apart<Input, Result>(work: (input: Input) => Result) {
  const file = join(scratchFolder(), "work.mjs");
  writeFileSync(file, `export ${work}`);
  return offLoop(relative(join(import.meta.dirname, "../../src"), file), work);
}

test("small input is handled here, and large input in one other process, which has no variables", async () => {
  const where = apart(function where() {
    return { pid: process.pid, path: process.env.PATH };
  });
  expect((await where(null, 100))?.pid).toBe(process.pid);
  const [first, second] = await Promise.all([where(null, LARGE), where(null, LARGE)]);
  expect(first).toEqual({ pid: second?.pid, path: undefined });
  expect(first?.pid).not.toBe(process.pid);
});

test("work that outgrows its memory or its stack gives nothing, a bug is thrown, and later work is done", async () => {
  const attempt = apart(function attempt(how: string): unknown {
    if (how === "stack") return [attempt(how)];
    if (how === "bug") throw new Error("A bug.");
    const kept = [];
    while (how === "memory") kept.push(new Array(1_000_000).fill(0.5));
    return how;
  });
  expect([await attempt("memory", LARGE), await attempt("stack", LARGE), await attempt("stack", 1)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  await expect(attempt("bug", LARGE)).rejects.toThrow("A bug.");
  expect(await attempt("well", LARGE)).toBe("well");
});
