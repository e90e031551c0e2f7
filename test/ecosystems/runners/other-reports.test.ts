import fc from "fast-check";
import { expect, test } from "vitest";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { readCargoReport } from "../../../src/ecosystems/runners/cargo/report.js";
import type { WorkTreePaths } from "../../../src/ecosystems/runners/checkout.js";
import { combine } from "../../../src/ecosystems/runners/findings.js";
import { readGoReport } from "../../../src/ecosystems/runners/go/report.js";
import { readGradleLog } from "../../../src/ecosystems/runners/gradle/report.js";
import { readJUnit } from "../../../src/ecosystems/runners/junit/report.js";
import { readProbeReport } from "../../../src/ecosystems/runners/probe-report.js";
import { readTap } from "../../../src/ecosystems/runners/tap/report.js";
import { project, statuses } from "./project.js";

const checkout: WorkTreePaths = { roots: ["/work"], aliases: [], sources: [] };
const SEEDED = { seed: 7, numRuns: 100 };
const XML = '<testsuite name="s"><testcase name="t"/></testsuite>';

const results = (name: fc.Arbitrary<string>) =>
  fc.array(fc.record({ name, status: fc.constantFrom("passed", "failed", "skipped") }), { minLength: 1 });
const anyName = fc.string({ minLength: 1 }).filter((name) => name === name.trim());
const word = fc.stringMatching(/^[a-z]{1,3}( #2)?$/);

test("a JUnit file counts only when the command wrote it", async () => {
  const { run } = await project({ "stale.xml": XML, "future.xml": XML, template: XML });
  await run("touch -d tomorrow future.xml");
  expect(await run("mv stale.xml moved.xml; exit 3")).toMatchObject({ runners: [], cases: [], exitCode: 3 });
  expect(statuses(await run("cat template > new.xml"))).toEqual({ "s::t": "passed" });
});

test("reports that a real runner's tests write or print do not count", async () => {
  const { run } = await project({
    "a.test.cjs": `require("node:test")("real", () => require("node:fs").writeFileSync("out.xml", '${XML}'));`,
  });
  expect(statuses(await run("node a.test.cjs; echo 1..1; echo ok 1 - printed"))).toEqual({
    "a.test.cjs::real": "passed",
  });
});

test("TAP from several scripts is read, and a stray ok is not", async () => {
  const { run } = await project({});
  const result = await run(String.raw`printf '1..1\nok 1 a\n1..2\nnot ok 1 b\nnot ok 2 c # TODO later\n'`);
  expect(statuses(result)).toEqual({ "tap::a": "passed", "tap::b": "failed", "tap::c": "skipped" });
  expect(await run("echo ok")).toMatchObject({ runners: [], output: "ok\n" });
});

test("JUnit results come through whatever their names, and a file that is cut short gives none", () => {
  const escaped = (text: string) => text.replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const BODY = { passed: "", failed: "<failure/>", skipped: "<skipped/>" };
  const printed = '<system-out><![CDATA[<testcase name="printed"/>]]></system-out>';
  const property = fc.property(results(anyName), fc.nat(), (tests, cut) => {
    const cases = tests.map(
      ({ name, status }) => `<testcase name="${escaped(name)}">${BODY[status]}${printed}</testcase>`,
    );
    const xml = `<testsuites><testsuite name="s">${cases.join("")}</testsuite></testsuites>`;
    const read = readJUnit(xml, "/work/out.xml", "junit", checkout)?.cases;
    expect(read?.map(({ name, status }) => ({ name: name.join(), status }))).toEqual(tests);
    expect(readJUnit(xml.slice(0, cut % xml.length), "/work/out.xml", "junit", checkout)).toBeNull();
  });
  fc.assert(property, SEEDED);
});

test("a JUnit file of 20,000 cases with escaped names is read whole", () => {
  const xml = `<testsuite>${'<testcase name="a &lt; b &amp;&amp; c"/>'.repeat(20_000)}</testsuite>`;
  const { cases } = combine([readJUnit(xml, "out.xml", "junit", checkout) ?? []].flat(), checkout);
  expect(cases.at(-1)?.id).toBe("junit::a < b && c #20000");
});

test("TAP results keep their order and get unique ids, however their names repeat", () => {
  const property = fc.property(results(word), (tests) => {
    const lines = tests.map(
      ({ name, status }, index) =>
        `${status === "failed" ? "not " : ""}ok ${index + 1} - ${name.replace("#", "\\#")}${status === "skipped" ? " # SKIP" : ""}`,
    );
    const { cases } = combine(readTap(`TAP version 14\n${lines.join("\n")}\n1..${tests.length}\n`), checkout);
    expect(cases.map(({ status }) => status)).toEqual(tests.map(({ status }) => status));
  });
  fc.assert(property, SEEDED);
});

type Results = { name: string; status: "passed" | "failed" | "skipped" }[];
const jsonLines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const STREAMS = {
  probe: (tests: Results, cut: (text: string) => string) => {
    const records = tests.flatMap(({ name, status }) => [
      { kind: "case", file: "/work/a.js", name: [name], status: "unfinished", interim: true },
      { kind: "case", file: "/work/a.js", name: [name], status },
    ]);
    return readProbeReport(cut(jsonLines([{ kind: "runner", runner: "jest" }, ...records])), checkout) ?? [];
  },
  go: (tests: Results, cut: (text: string) => string) => {
    const events = tests.flatMap(({ name, status }) =>
      [
        { Action: "run" },
        { Action: "output", Output: `--- ${status.slice(0, 4).toUpperCase()}: ${name} (0.00s)` },
        { Action: status.slice(0, 4) },
      ].map((event) => ({ ...event, Package: "p", Test: name })),
    );
    return readGoReport(cut(`/work\n./...\n${jsonLines(events)}`), "", checkout);
  },
  cargo: (tests: Results, cut: (text: string) => string) => {
    const WORD = { passed: "ok", failed: "FAILED", skipped: "ignored" };
    const lines = [
      "/work\n/work/Cargo.toml",
      JSON.stringify({ reason: "compiler-artifact", executable: "a-0123456789abcdef", target: { src_path: "a.rs" } }),
      `     Running a.rs (target/a-0123456789abcdef)\nrunning ${tests.length} tests`,
      ...tests.map(({ name, status }) => `test ${name} ... ${WORD[status]}`),
      "test result: ok. 0 passed",
    ];
    return readCargoReport(cut(lines.join("\n")), checkout);
  },
};

test.each(Object.entries(STREAMS))(
  "wherever a %s report is cut off, only tests that passed are read as passed",
  (_, read) => {
    const property = fc.property(results(fc.constant("t")), fc.nat(), (drawn, at) => {
      const tests = drawn.map(({ status }, index) => ({ name: `${status}${index}`, status }));
      const casesOf = (cut: (text: string) => string) => combine([read(tests, cut)].flat(), checkout).cases;
      expect(casesOf((text) => text).map(({ status }) => status)).toEqual(tests.map(({ status }) => status));
      const cutOff = casesOf((text) => text.slice(0, at % text.length));
      expect(cutOff.filter(({ id, status }) => status === "passed" && !id.includes("::passed"))).toEqual([]);
    });
    fc.assert(property, SEEDED);
  },
);

test("a compile error in Gradle's log is its file's, and names what is missing", () => {
  const log = `> Task :compileTestJava FAILED
/work/src/test/java/CartTest.java:1: error: cannot find symbol
class CartTest { @Test void adds() { discount(); } }
                                     ^
  symbol:   method discount()
  location: class CartTest
1 error`;
  const { errors } = readGradleLog(log, { roots: ["/work"], aliases: [], sources: [] });
  expect(errors).toMatchObject([{ file: "src/test/java/CartTest.java" }]);
  expect(unrelatedReason({ ...errors[0], atLoad: true }, "Add `discount`")).toBeNull();
  expect(unrelatedReason({ ...errors[0], atLoad: true }, "The total is off")).toContain("`discount` is missing");
});
