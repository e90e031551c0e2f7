import { expect, test } from "vitest";
import { commitBody, inHouseStyle } from "../../src/core/conventions.js";

test.each([
  ["Fix: An empty cart crashes", "fix: an empty cart crashes"],
  ["Add average()", "feat: add average()"],
  ["JSON is read twice.", "fix: JSON is read twice"],
  ["fix(cart): start at zero", "fix(cart): start at zero"],
])("where commits are conventional, %j becomes %j", (subject, expected) => {
  expect(inHouseStyle(subject, ["feat: a", "chore(deps): b", "Start"])).toBe(expected);
  expect(inHouseStyle(subject, ["Start"])).toBe(subject.replace(/\.$/, ""));
});

test("a commit's body is wrapped between words", () => {
  const address = `https://example.com/${"a".repeat(80)}`;
  const summary = `${"Some words that go on. ".repeat(10)}${address} ends it.`;
  const body = commitBody(summary);
  expect(body.split("\n").filter((line) => line.length > 72)).toEqual([address]);
  expect(body.replaceAll("\n", " ")).toBe(summary);
});
