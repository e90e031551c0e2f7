import { expect, test } from "vitest";
import { targetsOf } from "../../src/core/measurements.js";
import type { TestCase, TestRun } from "../../src/core/test-run.js";
import { compare, lookUp } from "../../src/judge/compare.js";

const leaf = (id: string, status: TestCase["status"]): TestCase => ({ id, file: null, status });
const group = (id: string, status: TestCase["status"]): TestCase => ({ ...leaf(id, status), isGroup: true });
const runOf = (...cases: TestCase[]): TestRun => {
  return { runners: ["go"], cases, loadErrors: [], finished: true, exitCode: 0, output: "", ms: 0 };
};
const GREEN = runOf(group("TestA", "passed"), leaf("TestA/one", "passed"));

test.each([
  [runOf(group("TestA", "failed"), leaf("TestA/one", "failed")), "TestA/one"],
  [runOf(leaf("TestA", "failed"), leaf("TestA/one", "passed")), "TestA"],
])("a parent is not counted beside its subtests, and is blamed only for a failure of its own (%#)", (after, id) => {
  expect(compare("go test", GREEN, after, new Set())).toMatchObject({
    counts: { passed: 1 },
    regressions: [{ id, before: "passed" }],
  });
});

test.each([
  [["TestA", "TestA/one"], "TestA/one"],
  [["TestA"], "TestA"],
])("of a reproduction in which %j failed, %s now passes", (failing, mended) => {
  const cases = failing.map((id) => lookUp(GREEN)({ id, file: null }, "failed"));
  expect(targetsOf({ reproduction: { command: "go test", byName: true, cases } })).toMatchObject([{ id: mended }]);
});

test("files that a type checker read guard a patch, and are counted only where there are no other tests", () => {
  const [typed, mistyped] = [leaf("mypy::test_a.py", "passed"), leaf("mypy::test_a.py", "failed")];
  const real = leaf("test_a.py::test_a", "passed");
  expect(compare("make test", runOf(typed, real), runOf(mistyped, real), new Set())).toMatchObject({
    counts: { passed: 1 },
    regressions: [{ id: "mypy::test_a.py" }],
  });
  expect(compare("mypy", runOf(typed), runOf(typed), new Set()).counts.passed).toBe(1);
});
