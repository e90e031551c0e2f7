import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Measurements } from "../../src/core/measurements.js";
import type { TestRun } from "../../src/core/test-run.js";
import { lacksOnlyTime, type Verdict } from "../../src/core/verdict.js";
import { headline, whatWasProved } from "../../src/jobs/publish/headline.js";
import { decide } from "../../src/judge/decide.js";
import { GREEN, measured, runOf, suiteOf } from "./measured.js";

const both = { "a::one": "passed", "a::two": "passed" } as const;
const unloadable = { loadErrors: [{ file: "b", message: "No module named db" }] };
const said = (measurements: Measurements) => {
  const { result, findings } = decide(measurements);
  return `${result}: ${findings.map(({ text }) => text).join(" ")}`;
};

describe("from the suite's runs before and after", () => {
  test.each<[string, TestRun, TestRun, RegExp]>([
    ["nothing changes", GREEN, GREEN, /^fixed/],
    ["an old test breaks", GREEN, runOf({ ...both, "a::two": "failed" }), /^failed.*a::two` \(failed\)/],
    ["an old test is skipped", GREEN, runOf({ ...both, "a::two": "skipped" }), /^failed.*a::two` \(skipped\)/],
    ["an old test vanishes", GREEN, runOf({ "a::one": "passed" }), /^failed.*a::two` \(did not run\)/],
    [
      "a new row of a table fails in a file that is unchanged",
      GREEN,
      runOf({ ...both, "a::row": "failed" }),
      /^failed.*a::row/,
    ],
    [
      "a test that was expected to fail now turns the suite red",
      runOf({ ...both, "a::xfail": "skipped" }),
      runOf({ ...both, "a::xfail": "failed" }),
      /^failed.*a::xfail/,
    ],
    ["a file stops loading", GREEN, runOf(both, unloadable), /^failed.*`b`/],
    ["a file never loaded", runOf(both, unloadable), runOf(both, unloadable), /^fixed/],
    ["an old failure stays", runOf({ ...both, "b::old": "failed" }), runOf({ ...both, "b::old": "failed" }), /^fixed/],
    [
      "a new failure hides behind an old one",
      runOf({ ...both, "b::old": "failed" }),
      runOf({ ...both, "b::old": "failed", "b::new": "failed" }),
      /^failed.*b::new/,
    ],
    ["a generated case is renamed", GREEN, runOf({ "a::one": "passed", "a::deux": "passed" }), /^fixed/],
    ["a renamed case fails", GREEN, runOf({ "a::one": "passed", "a::deux": "failed" }), /^failed/],
    [
      "a case vanishes, and another file gains one",
      GREEN,
      runOf({ "a::one": "passed", "b::two": "passed" }),
      /^failed/,
    ],
    [
      "only the reproduction takes a case's place",
      runOf({ ...both, "new::old": "passed" }),
      runOf({ ...both, "new::bug": "passed" }),
      /^failed/,
    ],
    ["a name holds the time", runOf({ "a::at 1711": "passed" }), runOf({ "a::at 1799": "passed" }), /^fixed/],
    [
      "a test whose name holds the time breaks",
      runOf({ ...both, "a::at 1711": "passed" }),
      runOf({ ...both, "a::at 1799": "failed" }),
      /^failed/,
    ],
    [
      "an old failure has a random name",
      runOf({ ...both, "a::id 3fa9": "failed" }),
      runOf({ ...both, "a::id c07e": "failed" }),
      /^fixed/,
    ],
    [
      "the suite turns red with no test to blame",
      GREEN,
      runOf(both, { exitCode: 1 }),
      /^failed: `test` passed before and now fails/,
    ],
    [
      "it was red with no test to blame",
      runOf(both, { exitCode: 2 }),
      runOf(both, { exitCode: 2 }),
      /^unverified.*exits 2 though it reports no failing test/,
    ],
    [
      "it exits 0 over a failure",
      runOf({ ...both, "b::x": "failed" }, { exitCode: 0 }),
      runOf({ ...both, "b::x": "failed" }, { exitCode: 0 }),
      /^unverified.*exits 0 though it reports 1 failure/,
    ],
    [
      "the base died midway",
      runOf(both, { finished: false }),
      GREEN,
      /^unverified: Without the patch, `test` stops before/,
    ],
    [
      "the patch's run died midway",
      GREEN,
      runOf(both, { finished: false }),
      /^unverified: With the patch, `test` stops before/,
    ],
    ["the patch's run hangs", GREEN, runOf({ "a::one": "passed" }, { exitCode: null, finished: false }), /^failed/],
    [
      "every test fails on the base",
      runOf({ "a::one": "failed" }),
      runOf({ "a::one": "failed" }),
      /^unverified: No existing test passes.*environment.start/,
    ],
    [
      "every test fails on the base, and passes with the patch",
      runOf({ "a::one": "failed" }),
      runOf({ "a::one": "passed" }),
      /^unverified: No existing test passes/,
    ],
    [
      "every test is skipped",
      runOf({ "a::one": "skipped" }),
      runOf({ "a::one": "skipped" }),
      /^unverified: No existing test passes/,
    ],
  ])("%s", (_, before, after, expected) => {
    expect(said(measured({ suites: [suiteOf(before, after)] }))).toMatch(expected);
  });
});

test("a base whose build failed proves nothing", () => {
  const suite = suiteOf(GREEN, GREEN, { failedBuild: { command: "make", output: "" } });
  expect(said(measured({ suites: [suite] }))).toMatch(/^unverified: The build fails without the patch, at `make`/);
});

test("a check that fails with the patch, and was too slow on the base, withholds the word", () => {
  const checks = [{ command: "tsc", before: null, after: false, output: "", blamesReproduction: false }];
  expect(said(measured({ checks }))).toMatch(/^unverified: `tsc` fails with the patch/);
});

test("every project counts, and a gap names its project", () => {
  const green = suiteOf(GREEN, GREEN, { project: "web" });
  const broken = suiteOf(GREEN, runOf({ ...both, "a::two": "failed" }), { project: "api" });
  expect(said(measured({ suites: [green, broken] }))).toMatch(/^failed/);
  const missing = { kind: "missing", project: "api", reason: "No command.", output: "" } as const;
  expect(said(measured({ suites: [green, missing] }))).toBe("unverified: In `api`: No command.");
});

describe("the first line names the commit and how much ran", () => {
  const firstLine = (scope: object, head: string | null) => {
    const measurements = measured({
      suites: [suiteOf(GREEN, GREEN, { scope: { whole: false, total: 400, ...scope } as never })],
    });
    const verdict = { ...decide(measurements), measurements } as Verdict;
    return [headline(verdict, { head, base: { commit: "b".repeat(40) } }), lacksOnlyTime(verdict)];
  };

  test.each<[object, string | null, RegExp, boolean]>([
    [
      { whole: true, ran: 400, affected: 400 },
      "a".repeat(40),
      /^✅ \*\*Verified.* The whole suite ran on aaaaaaa\.$/,
      false,
    ],
    [
      { ran: 3, affected: 3 },
      null,
      /^✅.* 3 of 400 test files ran on bbbbbbb with this patch; the rest cannot reach/,
      false,
    ],
    [{ ran: 400, affected: 400 }, "a".repeat(40), /^✅.* Every test file ran on aaaaaaa\.$/, false],
    [
      { ran: 12, affected: 40 },
      "a".repeat(40),
      /^⚠️ \*\*Not verified.\*\* Only 12 of 40 test files .* 400 in all, ran on aaaaaaa\.$/,
      true,
    ],
  ])("%o", (scope, head, line, wantsTime) => {
    expect(firstLine(scope, head)).toEqual([expect.stringMatching(line), wantsTime]);
  });
});

test.each([
  [true, "the 2 tests that passed before."],
  [false, "the 2 other tests."],
])("tests are said to have passed before only if the base ran them all: %s", (baseRanWhole, words) => {
  expect(whatWasProved(measured({ suites: [suiteOf(GREEN, GREEN, { baseRanWhole })] }))).toContain(words);
});

test("whatever was measured, `fixed` claims no more than that", () => {
  const often = <Value>(usual: Value, ...others: Value[]) =>
    fc.oneof({ weight: 8, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) });
  const ids = ["a::one", "a::two", "b::one", "b::two"];
  const run = fc
    .record({
      statuses: fc.tuple(...ids.map(() => often<string | null>("passed", "failed", "skipped", null))),
      exitCode: often<number | null | undefined>(undefined, 0, 1, null),
      finished: often(true, false),
    })
    .map(({ statuses, exitCode, finished }) => {
      const cases = Object.fromEntries(ids.flatMap((id, at) => (statuses[at] ? [[id, statuses[at]]] : [])));
      return runOf(cases, { finished, ...(exitCode !== undefined && { exitCode }) });
    });
  const project = fc.record({ before: run, after: run, ran: often(5, 0, 4), built: often(true, false) });
  const statusIn = ({ cases }: TestRun, id: string) => cases.find((each) => each.id === id)?.status;
  const failingIn = ({ cases }: TestRun) => cases.filter(({ status }) => status === "failed");

  let fixed = 0;
  const ending = often("passed", "failed", "skipped", "did not run");
  const property = fc.property(fc.array(project, { maxLength: 2 }), ending, (projects, mended) => {
    const suites = projects.map(({ before, after, ran, built }) =>
      suiteOf(before, after, {
        scope: { whole: false, ran, affected: 5, total: 9 },
        failedBuild: built ? null : { command: "make", output: "" },
      }),
    );
    const cases = [{ id: "new::bug", file: "new", before: "failed", after: mended }] as never;
    if (decide(measured({ suites, reproduction: { command: "test", byName: true, cases } })).result !== "fixed") return;
    fixed++;
    expect([mended, projects.length > 0]).toEqual(["passed", true]);
    for (const { before, after, ran, built } of projects) {
      expect([ran, built, before.finished, after.finished]).toEqual([5, true, true, true]);
      if (before.exitCode === 0) expect(after.exitCode).toBe(0);
      for (const each of [before, after]) expect(each.exitCode).toBe(failingIn(each).length > 0 ? 1 : 0);
      for (const { id } of failingIn(after)) expect(statusIn(before, id)).toBe("failed");
      for (const id of ids) if (statusIn(before, id) === "passed") expect(statusIn(after, id)).not.toBe("skipped");
    }
  });
  fc.assert(property, { seed: 9, numRuns: 3000 });
  expect(fixed).toBeGreaterThan(100);
});
