import { expect, test } from "vitest";
import { ranked } from "../../../src/jobs/rivals/ranking.js";
import { credit, rivalsTable } from "../../../src/jobs/rivals/wording.js";

const PASSING = {
  kind: "judged",
  passes: true,
  reproduction: { passed: 2, total: 2 },
  broken: { count: 0, names: [] },
  failedChecks: [],
  weakensTests: false,
  testFiles: { ran: 3, total: 9 },
  size: { added: 5, removed: 1 },
  key: null,
  evidence: null,
};

const BEST_FIRST = [
  { key: "same", evidence: { uncovered: 2, unneeded: 0, survivors: null } },
  { key: "same", size: { added: 9, removed: 1 } },
  { key: "alone", size: { added: 1, removed: 1 } },
  { passes: false, failedChecks: ["npm run lint"] },
  { passes: false, broken: { count: 1, names: ["a | b"] } },
  { passes: false, reproduction: { passed: 1, total: 2 } },
  { passes: false, reproduction: { passed: 0, total: 2 } },
  { kind: "untested", why: "conflicts" },
].map((trial, index) => ({
  number: index + 1,
  author: ["ann", "helper[bot]"][index] ?? null,
  head: "abcdef123",
  trial: { ...PASSING, ...trial },
}));

test("what was measured ranks them, then agreement, then size", () => {
  expect(ranked(BEST_FIRST.toReversed())).toEqual(BEST_FIRST);
});

test("the table says how each one did, and only people whose change passes are mentioned", () => {
  expect(credit(BEST_FIRST)).toBe("#1 by @ann, #2, #3");
  const rows = rivalsTable(BEST_FIRST, "0123456789").split("\n").slice(2, 10);
  expect(rows.map((row) => row.split(" | ").slice(1).join(" · "))).toEqual([
    "✅ passes · ✅ nothing in 3 of 9 test files · +5 −1 · 2 lines that no test runs |",
    "✅ passes · ✅ nothing in 3 of 9 test files · +9 −1, same change as #1 ·  |",
    "✅ passes · ✅ nothing in 3 of 9 test files · +1 −1 ·  |",
    "✅ passes · ❌ `npm run lint` · +5 −1 ·  |",
    "✅ passes · ❌ 1 test (`a \\| b`) · +5 −1 ·  |",
    "❌ passes 1 of 2 · nothing in 3 of 9 test files · +5 −1 ·  |",
    "❌ fails · nothing in 3 of 9 test files · +5 −1 ·  |",
    "not run: it conflicts with the base ·  ·  ·  |",
  ]);
  expect(rows.join()).not.toContain("@");
});
