import { describe, expect, test } from "vitest";
import { tryOnBase } from "../../../src/agents/judging/reproduce.js";
import { readFailure } from "../../../src/agents/judging/reproduction-failure.js";
import { patchOf } from "../../../src/judge/trees.js";
import { makeRepository } from "../../support/git.js";
import { testbedOf } from "../prepare/testbed.js";

const FILE = "test/parse.js";
const RUN = { runners: [], cases: [], loadErrors: [], finished: true, exitCode: 1, output: "", ms: 1 };
const failing = (message: string) => ({
  runners: ["tap"],
  cases: [{ id: "a", file: FILE, status: "failed", message }],
});
const unloadable = (message: string) => ({ runners: ["tap"], loadErrors: [{ file: FILE, message }] });
const NO_FUNCTION = "TypeError: value.toUpperCase is not a function";

describe.each(["空のカートで処理が終わらない", "The tooltip stays stuck open, and it hangs"])(
  "for the issue %j",
  (issue) => {
    test.each([
      ["an assertion", "counts", failing("AssertionError: 1 == 2")],
      ["an error in the source", "counts", failing(`${NO_FUNCTION}\n    at parseValue (base.js:310:10)`)],
      [
        "the same in ava's output",
        "counts",
        { output: `${NO_FUNCTION}\n  › f (file://${FILE}:6:3)\n  › g (file://base.js:31:1)` },
      ],
      [
        "the same in a TAP field",
        "counts",
        failing(`not ok: a\nmessage: "${NO_FUNCTION}"\nat: "f (${FILE}:6:3)\\ng (base.js:3:1)"`),
      ],
      [
        "a missing name in src/commands/test",
        "counts",
        failing("ReferenceError: a is not defined\n at src/commands/test/run.js:1:1"),
      ],
      [
        "an error in the test",
        "is doubted",
        failing(`${NO_FUNCTION}\n    at ${FILE}:6:3\n    at node_modules/a/b.js:1:1`),
      ],
      ["the runner's time-out", "is doubted", failing("Failed: Timeout >1.0s")],
      ["the command's time-out", "is doubted", { exitCode: null }],
      ["a source that throws as it loads", "is doubted", unloadable("RangeError: too many\n    at base.js:1:1")],
      ["a test that does not load", "is refused", unloadable("Error: Cannot find module '../crat.js'")],
      ["a forgotten import", "is refused", failing(`ReferenceError: total is not defined\n    at ${FILE}:6:3`)],
      ["a missing fixture", "is refused", failing("E   fixture 'db' not found")],
      ["a run of no test", "is refused", { runners: ["tap"] }],
    ])("%s %s", (_, expected, run) => {
      const reading = readFailure({ ...RUN, ...run }, [FILE], new Map(), issue);
      expect(reading.kind === "refused" ? "is refused" : reading.doubt ? "is doubted" : "counts").toBe(expected);
    });
  },
);

test("a test that is skipped is not said to pass", () => {
  const run = { ...RUN, exitCode: 0, runners: ["tap"], cases: [{ id: "a", file: FILE, status: "skipped" }] };
  expect(readFailure(run, [FILE], new Map(), "")).toEqual({
    kind: "refused",
    reason: expect.stringContaining("skipped"),
  });
});

async function tried(script: string, waits?: object) {
  const project = makeRepository({ ".gitignore": "made/\n" });
  const testbed = await testbedOf(project);
  const patch = await patchOf(testbed, project.commit({ "test/a.sh": script }));
  const context = { ...testbed, issue: { title: "終わらない", body: "", comments: [] } };
  const proposal = { patch, files: ["test/a.sh"], command: "bash test/a.sh" };
  return tryOnBase(context, { suite: async () => null }, proposal, waits);
}

test("each run on the base has a checkout of its own", async () => {
  expect(await tried("! mkdir made")).toMatchObject({ kind: "reproduced", doubt: null });
});

test("a test that runs out of time twice is a hang, and a patch must end it in half the time", async () => {
  expect(await tried("tail -f /dev/null", { first: 1, hang: 2, most: 300 })).toMatchObject({
    reproduction: { unfinished: ["test/a.sh"], timeoutSeconds: 1 },
    doubt: { reason: expect.stringContaining("runs out of time") },
  });
});

test("a test that is only slow is given longer", async () => {
  expect(await tried("sleep 1.2; exit 1", { first: 1, hang: 300, most: 300 })).toMatchObject({
    reproduction: { unfinished: [], timeoutSeconds: 300 },
    doubt: null,
  });
});

test("a reporter who leans on a test that was failing already is told what to do", () => {
  const old = { id: "old", file: FILE, status: "failed" } as const;
  const reading = readFailure({ ...RUN, runners: ["tap"], cases: [old] }, [FILE], new Map([["old", old]]), "");
  expect(reading).toMatchObject({ kind: "refused", reason: expect.stringMatching(/not count: `old`.*in a new case/) });
});
