import { expect, test } from "vitest";
import { ranTests } from "../../../src/jobs/promote/test-jobs.js";

const whole = (...steps: string[]) =>
  ["Current runner version: '2.3'", ...steps.map((step) => `##[group]Run ${step}`)].join("\n");

test.each([
  ["build (3.12)", "===== 120 passed, 2 skipped in 3.10s =====", true],
  ["build", "Tests:       2 skipped, 40 passed, 42 total", true],
  ["ci", "      Tests  12 passed (12)", true],
  ["ci", "  31 passing (2s)", true],
  ["ci", "ℹ pass 3", true],
  ["ci", "ok  \texample.com/shop\t0.012s", true],
  ["ci", "test result: ok. 4 passed; 0 failed", true],
  ["ci", "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0", true],
  ["ci/circleci: unit_tests", null, true],
  ["test (ubuntu-latest)", whole("actions/checkout@v4", "make test"), true],
  ["build (ubuntu-latest)", "Compiled.", false],
  ["ci", "ok  \texample.com/shop\t0.012s [no tests to run]", false],
  ["ci", "test result: ok. 0 passed; 0 failed", false],
  ["lint", "All checks passed!", false],
  ["lint-tests", null, false],
  ["license/cla", null, false],
  ["Deploy to test", null, false],
  ["test", whole("actions/checkout@v4", 'echo "No need to test"'), false],
])("the job %j with the log %j ran tests: %s", (name, log, expected) => {
  expect(ranTests({ name }, log)).toBe(expected);
});
