import { expect, test } from "vitest";
import { isIgnored, isOfProcess, wasLost } from "../../../src/jobs/follow-up/ci-causes.js";
import { aroundErrors } from "../../../src/jobs/follow-up/ci-log.js";

const rows = (amount: number, row: (index: number) => string) => Array.from({ length: amount }, (_, at) => row(at));

test("a log is cut to its failing step's errors, however long the table after them", () => {
  const log = [
    "##[group]Run pip install .",
    "ERROR: a mirror was slow",
    "##[group]Run pytest",
    ...rows(500, (index) => `tests/test_${index}.py ....`),
    "    def test_empty():",
    "E   TypeError: reduce of empty sequence",
    ...rows(2000, (index) => `src/errors_${index}.py   10   0   100%`),
    "##[error]Process completed with exit code 1.",
  ].join("\n");
  const kept = aroundErrors(log, 3000);
  expect(kept).toMatch(/def test_empty\(\):\nE {3}TypeError[\s\S]*\[…\][\s\S]*exit code 1\.$/);
  expect(kept).not.toContain("a mirror was slow");
  expect(kept.length).toBeLessThanOrEqual(3000);
});

test("of more errors than fit, the first and the last are kept", () => {
  const kept = aroundErrors(rows(1000, (index) => `FAILED test_${index}`).join("\n"), 1000);
  expect(kept).toMatch(/^FAILED test_0\n[\s\S]*\[…\][\s\S]*test_999$/);
});

test.each([
  ["license/cla", true],
  ["EasyCLA", true],
  ["DCO", true],
  ["Lint PR title", true],
  ["netlify/shop/deploy-preview", true],
  ["clang-format", false],
  ["test (labels)", false],
  ["lint", false],
])("the check %j is about process: %j", (name, expected) => {
  expect(isOfProcess({ name })).toBe(expected);
});

test("a job is lost only when Actions says so, and not when a test prints the same words", () => {
  expect(wasLost("##[error]The runner has received a shutdown signal.")).toBe(true);
  expect(wasLost("E   OSError: No space left on device\n##[error]Process completed with exit code 1.")).toBe(false);
});

test("only a star is special in the name of a check to ignore", () => {
  const names = ["test (3.12)", "test 3x12", "codecov/patch"];
  expect(names.filter((name) => isIgnored({ name }, ["Test (3.12)", "codecov*"]))).toEqual([names[0], names[2]]);
});
