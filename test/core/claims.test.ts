import { expect, test } from "vitest";
import { claimsIssue } from "../../src/core/claims.js";

test.each([
  ["Fixes #12", true],
  ["This\r\n\r\ncloses: #12.", true],
  ["**Resolves** acme/Cart#12", true],
  ["fixed https://github.com/acme/cart/issues/12#issuecomment-1", true],
  ["Fix issue GH-12", true],
  ["Fixes #3, #7 and #12", true],
  ["Fixes #123", false],
  ["Fixes other/cart#12", false],
  ["Fixes https://github.com/other/cart/issues/12", false],
  ["Fixes #3. See also #12.", false],
  ["Prefixes #12", false],
  ["<!-- For example: Fixes #12 -->\nTidy up.", false],
])("a description that says %j claims issue 12: %s", (body, claims) => {
  expect(claimsIssue({ title: "A change", body }, "acme/cart", 12)).toBe(claims);
});

test("a title needs no keyword", () => {
  expect(claimsIssue({ title: "Start the sum at zero (#12)", body: "" }, "acme/cart", 12)).toBe(true);
});
