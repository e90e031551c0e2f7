import { expect, test } from "vitest";
import { onlyGrew, type RepeatedRuns, readChallenge } from "../../../src/agents/challenge/reading.js";
import type { TestRun } from "../../../src/core/test-run.js";

const RUN: TestRun = { runners: ["node"], cases: [], loadErrors: [], finished: true, exitCode: 1, output: "", ms: 1 };
const CASE = { id: "a", file: "test/a.test.js" };
const RUNS: Record<string, Partial<TestRun>> = {
  pass: { cases: [{ ...CASE, status: "passed" }] },
  fail: { cases: [{ ...CASE, status: "failed", message: "AssertionError: 1 is not 2" }] },
  typo: { cases: [{ ...CASE, status: "failed", message: "ReferenceError: totl is not defined" }] },
  skip: { cases: [{ ...CASE, status: "skipped" }] },
  absent: {},
  unloadable: { loadErrors: [{ file: CASE.file, message: "SyntaxError" }] },
  hang: { exitCode: null, finished: false },
};

function pair(names: string): RepeatedRuns {
  const [first = "", second = first] = names.split(" ");
  return [
    { ...RUN, ...RUNS[first] },
    { ...RUN, ...RUNS[second] },
  ];
}

test.each([
  ["pass", "fail", "new", "confirmed"],
  ["pass", "fail", "old", "confirmed"],
  ["pass", "hang", "new", "confirmed"],
  ["pass", "unloadable", "new", "confirmed"],
  ["fail", "fail", "new", "confirmed"],
  ["unloadable", "fail", "new", "confirmed"],
  ["fail", "fail", "old", "others"],
  ["pass", "absent", "new", "others"],
  ["pass", "skip", "new", "others"],
  ["typo", "typo", "new", "unsound"],
  ["pass", "fail pass", "new", "unsound"],
  ["pass", "pass fail", "new", "unsound"],
  ["pass fail", "fail", "new", "unsound"],
  ["pass", "fail pass", "old", "others"],
  ["pass", "pass", "new", "guards"],
  ["fail", "pass", "new", "guards"],
])("%s on the base and %s with the patch puts a %s case among the %s", (base, patched, age, group) => {
  const isNew = () => age === "new";
  const reading = readChallenge({ base: pair(base), patched: pair(patched), isNew, issue: "An empty cart crashes" });
  expect(Object.entries(reading).flatMap(([name, cases]) => (cases.length > 0 ? name : []))).toEqual([group]);
});

test.each([
  ["import { b }\r\nassert(b == 1)", "import { a, b }\r\nassert(b == 1)\r\nassert(a)\r\n", true],
  ["assert(b == 1)\n", "assert(b >= 0)\n", false],
  ["one()\ntwo()\n", "one()\n", false],
])("from %j to %j a file only grew: %s", (before, after, grew) => {
  expect(onlyGrew(before, after)).toBe(grew);
});
