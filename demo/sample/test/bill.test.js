import assert from "node:assert/strict";
import { test } from "node:test";
import { splitByOrder, splitEvenly } from "../src/bill.js";

test("splits a bill evenly", () => {
  assert.deepEqual(splitEvenly(9000, 3), [3000, 3000, 3000]);
});

test("adds the tip", () => {
  assert.deepEqual(splitEvenly(10000, 2, 10), [5500, 5500]);
});

test("needs somebody to pay", () => {
  assert.throws(() => splitEvenly(1000, 0), RangeError);
});

test("shares the tip by what was ordered", () => {
  assert.deepEqual(splitByOrder([1000, 3000], 10), [1100, 3300]);
});
