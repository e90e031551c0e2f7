import { expect, test } from "vitest";
import type { TestCase, TestRun } from "../../../src/core/test-run.js";
import { allPassing, isMerelySlow, tellingCases } from "../../../src/jobs/verify/telling-cases.js";

type Statuses = Record<string, TestCase["status"]>;

function run(statuses: Statuses | "unloadable"): TestRun {
  const cases = Object.entries(statuses === "unloadable" ? {} : statuses).map(([id, status]) => ({
    id,
    file: "a",
    status,
  }));
  const loadErrors = statuses === "unloadable" ? [{ file: "a", message: "No such name" }] : [];
  const exitCode = loadErrors.length + cases.filter(({ status }) => status === "failed").length;
  return { runners: ["jest"], cases, loadErrors, finished: true, exitCode, output: "", ms: 1 };
}

test.for<[string, Statuses, TestRun[], object | null]>([
  ["a test that fails only once", {}, [run({ new: "failed" }), run({ new: "passed" })], null],
  [
    "a name that differs on each run",
    {},
    [run({ "at 12": "failed" }), run({ "at 13": "failed" })],
    { failing: ["at 12"] },
  ],
  [
    "an old failure that the change leaves",
    { old: "failed" },
    [
      run({ old: "failed", new: "failed" }),
      run({ old: "failed", new: "failed" }),
      run({ old: "failed", new: "passed" }),
    ],
    { failing: ["new"], others: ["old"] },
  ],
  [
    "a file that cannot load, and holds no new test",
    { old: "passed" },
    [run("unloadable"), run("unloadable"), run({ old: "passed", later: "skipped" })],
    null,
  ],
  [
    "a file that fails to load only once",
    {},
    [run("unloadable"), run({ new: "passed" }), run({ new: "passed" })],
    null,
  ],
])("%s", ([, known, [first, second, withIt = null], expected]) => {
  const cases = tellingCases({ files: ["a"], known: new Map(Object.entries(known)), without: [first, second], withIt });
  expect(cases).toEqual(expected && expect.objectContaining(expected));
});

test.for<[string, Statuses | "unloadable", string[]]>([
  ["the new tests", { old: "passed", new: "passed" }, ["new"]],
  ["the old tests, where none is new", { old: "passed" }, ["old"]],
  ["none, where a rewritten test fails", { old: "failed", new: "passed" }, []],
  ["none, where a new test is skipped", { new: "passed", other: "skipped" }, []],
  ["none, where the file cannot load", "unloadable", []],
])("a branch is shown to lack a bug by %s", ([, statuses, expected]) => {
  expect(allPassing({ files: ["a"], known: new Map([["old", "passed"]]) }, run(statuses))).toEqual(expected);
});

test.for<[string, Partial<TestRun>, boolean]>([
  ["a hang, if the change ends them quickly", { ms: 2000 }, false],
  ["merely slow, if they take most of the time with the change", { ms: 200_000 }, true],
  ["merely slow, if they run out of time with the change too", { ms: 300_000, exitCode: null }, true],
])("tests that run out of time are %s", ([, ending, expected]) => {
  const stopped = { ...run({ new: "failed" }), exitCode: null, ms: 300_000 };
  const withIt = { ...run({ new: "passed" }), ...ending };
  expect(isMerelySlow({ without: [stopped, stopped], withIt })).toBe(expected);
});
