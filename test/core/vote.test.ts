import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../src/adapters/syntax/tree-sitter.js";
import { vote } from "../../src/core/vote.js";
import { GRAMMARS } from "../../src/ecosystems/ecosystems.js";
import { patchKey } from "../../src/judge/patch-key.js";
import { makeRepository } from "../support/git.js";

const CART = "def total(items):\n    return sum(items)\n\n\ndef count(items):\n    return sum(items)\n";
const FIXED = CART.replace("sum(items)", "sum(items or [])");
const { repository, head } = makeRepository({ "shop/cart.py": CART, "tests/test_cart.py": "pass\n" });

async function keyOf(cart: string | null, others: Record<string, string> = {}) {
  const files = Object.entries({ "shop/cart.py": cart, ...others });
  const tree = await repository.write(
    head,
    new Map(files.map(([path, text]) => [path, text === null ? null : Buffer.from(text)])),
  );
  return patchKey(repository, head, tree, treeSitterSyntax(GRAMMARS));
}

test("comments, layout, tests and scratch files do not split the vote", async () => {
  const key = await keyOf(FIXED);
  expect(key).not.toBeNull();
  expect(await keyOf(FIXED.replace("items or []", "  # may be None\n items or [ ],\n"))).toBe(key);
  expect(await keyOf(FIXED, { "try_it.py": "print(", "tests/test_cart.py": "assert True\n" })).toBe(key);
});

test("where a new function goes does not split the vote, and what it does, does", async () => {
  const helper = "def clean(items):\n    return items or []\n";
  const key = await keyOf(helper + FIXED);
  expect(await keyOf(FIXED + helper)).toBe(key);
  expect(await keyOf(FIXED + helper.replace("[]", "()"))).not.toBe(key);
});

test("the same change in another function is another patch", async () => {
  expect(await keyOf(CART.replace(/sum\(items\)\n$/, "sum(items or [])\n"))).not.toBe(await keyOf(FIXED));
});

test("a new file that the fix uses counts", async () => {
  const cart = `from . import limits\n${FIXED}`;
  expect(await keyOf(cart, { "shop/limits.py": "MOST = 1\n" })).not.toBe(
    await keyOf(cart, { "shop/limits.py": "MOST = 2\n" }),
  );
});

test("a patch that only adds or deletes a file has a vote", async () => {
  expect(await keyOf(CART, { "shop/py.typed": "" })).not.toBeNull();
  expect(await keyOf(null)).not.toBeNull();
});

test("a patch that does nothing, or does not parse, has none", async () => {
  expect(await keyOf(CART)).toBeNull();
  expect(await keyOf(`# Sums.\n\n${CART}`, { "try_it.py": "print(1)\n" })).toBeNull();
  expect(await keyOf(`${FIXED}        extra()\n`)).toBeNull();
});

test("the commonest key wins, and a tie goes to the earliest", () => {
  expect(vote([null, "a", "c", "b", null, "b", "c", null])).toEqual([
    { key: "c", first: 2, count: 2 },
    { key: "b", first: 3, count: 2 },
    { key: "a", first: 1, count: 1 },
  ]);
});
