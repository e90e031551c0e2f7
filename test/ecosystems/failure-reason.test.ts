import { expect, test } from "vitest";
import { unrelatedReason } from "../../src/ecosystems/failure-reason.js";

// The runners' own tests cover the messages that they can produce quickly.
test.each([
  [`a.test-d.ts(1,10): error TS2305: Module '"./cart"' has no exported member 'Coupon'.`, "Export Coupon"],
  ['test_a.py:1: error: Module "cart" has no attribute "coupon"  [attr-defined]', "Add cart.coupon"],
  ["Error: spawnSync convert ENOENT", "I get spawnSync convert ENOENT"],
  ["npm error code EAI_AGAIN\nnpm error request to /uvu failed", "It prints npm error code EAI_AGAIN"],
])("`%s` counts only for an issue such as `%s`", (message, issue) => {
  const failure = { message, file: "tests/a", atLoad: false };
  expect(unrelatedReason(failure, issue)).toBeNull();
  expect(unrelatedReason(failure, "The sum is wrong")).toMatch(/^The .+\.$/);
});
