import { expect, test } from "vitest";
import { combine } from "../../../src/ecosystems/runners/findings.js";
import { MOST_CASES } from "../../../src/ecosystems/runners/gathered.js";
import { readJUnit } from "../../../src/ecosystems/runners/junit/report.js";
import { project } from "./project.js";

const checkout = { roots: ["/work"], aliases: [], sources: [] };
const junit = (cases: number) =>
  `{ echo '<testsuite>'; seq ${cases} | sed 's|.*|<testcase classname="shop.T&" name="adds"/>|'; echo '</testsuite>'; } > out.xml`;

test("each of 20,000 Java classes is matched to its own file, in the report's module", () => {
  const names = Array.from({ length: 20_000 }, (_, at) => `T${at}`);
  const sources = names.flatMap((name) => ["api", "web"].map((module) => `${module}/src/test/shop/${name}.java`));
  const xml = `<testsuite>${names.map((name) => `<testcase classname="shop.${name}$In" name="a"/>`).join("")}</testsuite>`;
  const files = readJUnit(xml, "/work/web/out.xml", "junit", { ...checkout, sources })?.cases.map(({ file }) => file);
  expect(files?.join()).toBe(names.map((name) => `web/src/test/shop/${name}.java`).join());
});

test("a report of 50,000 cases is read whole", async () => {
  const run = await (await project({})).run(junit(50_000));
  expect([run.runners, run.cases.length, run.finished]).toEqual([["junit"], 50_000, true]);
});

test.each([
  ["JUnit cases", junit(MOST_CASES + 1)],
  ["TAP lines", `echo 1..500000; seq 500000 | sed 's/^/ok /'`],
  ["bytes", `{ echo '<testsuite>'; head -c 60000000 /dev/zero | tr '\\0' ' '; echo '</testsuite>'; } > out.xml`],
])("too many %s are refused with the limits, and the exit status is kept", async (_, command) => {
  expect(await (await project({})).run(`${command}; exit 3`)).toMatchObject({
    runners: [],
    cases: [],
    loadErrors: [{ message: expect.stringContaining("100,000 cases and 48 MiB") }],
    exitCode: 3,
  });
});

test("one long error that fails 20,000 tests is not kept whole for each", () => {
  const cases = Array.from({ length: 20_000 }, (_, at) => ({
    unit: "a",
    name: [`${at}`],
    file: null,
    status: "passed",
  }));
  const errors = [{ unit: "a", name: [], file: null, message: `Error: no database\n${"at a.js:1\n".repeat(10_000)}` }];
  const messages = combine([{ runner: "jest", cases, errors }], checkout).cases.map(({ message = "" }) => message);
  expect(messages.every((message) => message.startsWith("Error: no database"))).toBe(true);
  expect(messages.join("").length).toBeLessThan(6_000_000);
});
