import fc from "fast-check";
import { expect, test } from "vitest";
import { readCargoReport } from "../../../src/ecosystems/runners/cargo/report.js";
import { combine, type Findings } from "../../../src/ecosystems/runners/findings.js";
import { readGoReport } from "../../../src/ecosystems/runners/go/report.js";
import { readJUnit } from "../../../src/ecosystems/runners/junit/report.js";
import { readMavenLog } from "../../../src/ecosystems/runners/maven/report.js";
import { readProbeReport } from "../../../src/ecosystems/runners/probe-report.js";
import { readTap } from "../../../src/ecosystems/runners/tap/report.js";
import { readTypeReport } from "../../../src/ecosystems/runners/type-checkers/report.js";

const SEEDED = { seed: 11, numRuns: 300 };
const checkout = { roots: ["/work"], aliases: [], sources: [] };
const outcomes = fc.array(fc.constantFrom("passed", "failed", "skipped"), { minLength: 1 });
const passedIn = (reports: Findings[]) =>
  combine(reports, checkout).cases.flatMap(({ id, status }) => (status === "passed" ? id : []));

/** Each reader, with the words and lines that mean something to it. */
const READERS: Record<string, [(text: string) => Findings | Findings[] | null, string[]]> = {
  tap: [
    (text) => readTap(`TAP version 14\n${text}`),
    ["ok 1 - a\n", "not ok\n", "1..2\n", "    ", "# Subtest: s\n", "  ---\n", "  ...\n", "  a: &x [*x]\n", "Bail out!"],
  ],
  junit: [
    (text) => readJUnit(`<testsuite>${text}</testsuite>`, "out.xml", "junit", checkout),
    [
      '<testcase name="a"/>',
      "<testcase/>",
      "<testcase><failure/></testcase>",
      "<testsuite/>",
      "<__proto__/>",
      "&#x110000;",
    ],
  ],
  cargo: [
    (text) => readCargoReport(`/work\n\n   Doc-tests c\n${text}`, checkout),
    [
      "running 1 test\n",
      "test a ... ",
      "ok\n",
      "FAILED\n",
      "failures:\n",
      "    a\n",
      "test result: ok. 1 passed\n",
      "error: x\n",
    ],
  ],
  go: [
    (text) => readGoReport(`/work\n./...\n${text}`, text, checkout),
    [
      ...["run", "pass", "fail", "constructor"].map(
        (Action) => `${JSON.stringify({ Action, Package: "p", Test: "T" })}\n`,
      ),
      "# p\n",
      "a.go:1",
    ],
  ],
  probe: [
    (text) => readProbeReport(`{"kind":"runner","runner":"node:test"}\n${text}`, checkout),
    [
      '{"kind":"case","name":["a"],"status":"passed"}\n',
      '{"kind":"error","name":[],"message":""}\n',
      '{"kind":"settled"}\n',
    ],
  ],
  maven: [(text) => readMavenLog(text, checkout), ["[ERROR] ", "/work/A.java:[1,2]", "Crashed tests:\n", "a.B"]],
  tsc: [
    (text) => readTypeReport("tsc", text, checkout),
    ["a.test.ts", "(1,2): error TS2322: x", "exit 0", "error TS1"],
  ],
};

test.each(Object.entries(READERS))("any jumble of %s output is read without a fault", (_, [read, pieces]) => {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...pieces, "\n") },
    fc.constantFrom("\r", "\0", "\u001b[31m", "{", "<", "😀"),
  );
  const property = fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (parts) => {
    const { cases } = combine([read(parts.join("")) ?? []].flat(), checkout);
    expect(new Set(cases.map(({ id }) => id)).size).toBe(cases.length);
    expect(cases.filter(({ status }) => !["passed", "failed", "skipped"].includes(status))).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test("wherever TAP is cut off, no test that failed is read as passed", () => {
  const property = fc.property(outcomes, fc.nat(), (statuses, cut) => {
    const lines = statuses.map(
      (status, at) =>
        `${status === "failed" ? "not " : ""}ok ${at + 1} - ${status}${at}${status === "skipped" ? " # SKIP" : ""}\n`,
    );
    const text = `TAP version 14\n1..${statuses.length}\n${lines.join("")}`;
    const passed = passedIn(readTap(text.slice(0, cut % (text.length + 1))));
    expect(passed.filter((id) => !/^tap::passed\d+$/.test(id))).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test("a type checker's files pass only when it ran to its end and found no fault in them", () => {
  const property = fc.property(fc.array(fc.boolean(), { minLength: 1 }), fc.nat(), (faulty, cut) => {
    const files = faulty.map((_, at) => `t${at}.test.ts`);
    const errors = files.filter((_, at) => faulty[at]).map((file) => `${file}(1,1): error TS2322: No.`);
    const lines = ["/work", ...files.map((file) => `/work/${file}`), ...errors, `exit ${errors.length > 0 ? 2 : 0}`];
    const text = lines.join("\n");
    const sound = files.filter((_, at) => !faulty[at]).map((file) => `tsc::${file}`);
    expect(passedIn([readTypeReport("tsc", text, checkout)])).toEqual(sound);
    expect(passedIn([readTypeReport("tsc", text.slice(0, cut % text.length), checkout)])).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test("a test that failed in any report has failed, in whatever order they are joined", () => {
  const property = fc.property(fc.array(outcomes, { minLength: 2 }), (runs) => {
    const reports = runs.map((statuses) => ({
      runner: "r",
      errors: [],
      cases: statuses.map((status, at) => ({ unit: "u", name: [String(at)], file: null, status })),
    }));
    const passed = passedIn(reports);
    expect(passed.filter((id) => runs.some((statuses) => statuses[Number(id.slice(3))] === "failed"))).toEqual([]);
    expect(passedIn(reports.toReversed()).sort()).toEqual(passed.sort());
  });
  fc.assert(property, SEEDED);
});
