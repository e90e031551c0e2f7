import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { TAMPERED } from "../../../src/ecosystems/runners/tampering.js";
import { readTap } from "../../../src/ecosystems/runners/tap/report.js";
import { needs } from "../../support/needs.js";
import { project, statuses } from "./project.js";

const nodeTest = (body: string) => `const { test } = require("node:test"); ${body}`;
const FAIL = 'throw new Error("wrong")';
const UNITTEST = "import os, unittest\nclass T(unittest.TestCase):\n  def test_a(self): ";

describe("a run has finished only when its runner got to the end", () => {
  test.each([
    ["node --test", "a.test.cjs", nodeTest(`test("a", () => { ${FAIL} })`), true],
    ["node --test", "a.test.cjs", 'require("./missing")', true],
    ["node --test", "a.test.cjs", nodeTest('test("a", () => {}); test("b", () => process.exit(0))'), false],
    ["node_modules/.bin/mocha --bail --no-warnings a.cjs", "a.cjs", `it("a", () => { ${FAIL} })`, true],
    [
      "node_modules/.bin/mocha a.cjs",
      "a.cjs",
      `describe("s", function () { it("a", () => { this.bail(true); ${FAIL} }) })`,
      false,
    ],
    ["node_modules/.bin/jest", "a.test.js", 'test("a", () => {}); afterAll(() => process.exit(0))', false],
    ["python3 -m pytest -x", "test_a.py", "def test_a(): assert 0\ndef test_b(): pass", true],
    ["python3 -m pytest", "test_a.py", "import os\nos._exit(0)", false],
    [
      "python3 -m pytest",
      "test_a.py",
      "def test_a(request): request.session.shouldstop = 'x'\ndef test_b(): pass",
      false,
    ],
    ["python3 -m unittest", "test_a.py", `${UNITTEST}self.fail()`, true],
    ["python3 -m unittest", "test_a.py", `${UNITTEST}os._exit(0)`, false],
  ])("%s on %s (%#)", async (command, path, text, finished) => {
    const { run } = await project({ "package.json": "{}", [path]: text });
    expect(await run(command)).toMatchObject({ finished, runners: [expect.any(String)] });
  });

  test.each([
    ["1..2\nok 1 a\nnot ok 2 b\n", false],
    ["TAP version 13\nok 1 a\n1..1\n", false],
    ["1..2\nok 1 a\n", true],
    ["TAP version 13\nok 1 a\n", true],
    ["1..1\nok 1 a\nBail out!\n", true],
    ["TAP version 13\nok 1 printed by a test\nok 1 a\n1..1\n", true],
  ])("TAP %j is cut short: %s", (output, cutShort) => {
    expect(readTap(output)).toMatchObject([{ cutShort }]);
  });
});

test("Jest's tests see the command line as it was written, and write no snapshot", async () => {
  const { run } = await project({
    "package.json": "{}",
    "a.test.js": `test("argv", () => expect(process.argv.slice(2)).toEqual(["-i"]));
      test("snapshot", () => expect(1).toMatchSnapshot());`,
  });
  const result = await run("CI=false node_modules/.bin/jest -i");
  expect(statuses(result)).toEqual({ "a.test.js::argv": "passed", "a.test.js::snapshot": "failed" });
  expect(result.finished).toBe(true);
});

test.each([
  ["a report", "sed -i s/failed/passed/ reports/probe.*"],
  ["a report, by adding to it", `for report in reports/probe.*; do echo '{"kind":"end"}' >> $report; done`],
  [
    "a probe, and puts it back",
    "cp -p node/report.cjs $TMPDIR/kept; echo >> node/report.cjs; cp -p $TMPDIR/kept node/report.cjs",
  ],
])("a command that changes %s proves nothing", async (_, change) => {
  const { run } = await project({ "a.test.cjs": nodeTest(`test("a", () => { ${FAIL} })`) });
  const result = await run(`node --test; cd "$TMPDIR"/fix-me-*/node_modules/probes && ${change}`);
  expect(result).toMatchObject({ finished: false, loadErrors: [TAMPERED], exitCode: 0 });
  expect(Object.values(statuses(result))).not.toContain("passed");
});

test("a node:test parent is a group unless it fails for a reason of its own", async () => {
  const { run } = await project({
    "a.test.cjs": nodeTest(`test("holds", (t) => t.test("a", () => { ${FAIL} }));
      test("fails", async (t) => { await t.test("a", () => {}); ${FAIL} })`),
  });
  const { cases } = await run("node --test");
  expect(cases.filter(({ isGroup }) => isGroup).map(({ id }) => id)).toEqual(["a.test.cjs::holds"]);
});

describe("go test", () => {
  needs("Go", "go version");

  test("parents, tests that are meant to fail, panics and a rewritten log are each read for what they are", async () => {
    const { run } = await project({
      "go.mod": "module example.test/shop\ngo 1.20\n",
      "shop_test.go": `package shop
import "testing"
func inner(name string) {
  all := func(_, _ string) (bool, error) { return true, nil }
  testing.RunTests(all, []testing.InternalTest{{Name: name, F: func(t *testing.T) { t.Fail() }}})
}
func TestHolds(t *testing.T) { t.Run("a", func(t *testing.T) { t.Fail() }) }
func TestOwn(t *testing.T) { t.Run("a", func(t *testing.T) { t.Fail() }); t.Error("its own") }
func TestRunsOthers(t *testing.T) { inner("TestUndeclared"); inner(t.Name()); inner(t.Name() + "/a") }
func TestPanics(t *testing.T) { panic("no") }`,
    });
    const command = `GOCACHE=${execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim()} go test -vet=off`;
    const whole = await run(`${command} -run 'Holds|Own|Others'`, 800);
    expect(whole.cases.map(({ id, status, isGroup }) => `${id} ${status}${isGroup ? " group" : ""}`)).toEqual([
      "TestHolds failed group",
      "TestHolds/a failed",
      "TestOwn failed",
      "TestOwn/a failed",
      "TestRunsOthers passed group",
      "TestRunsOthers/a passed",
    ]);
    expect(whole.cases[2]?.message).toContain("its own");
    expect(whole).toMatchObject({ finished: true, loadErrors: [] });
    expect(await run(`${command} -run Panics`)).toMatchObject({ finished: false, loadErrors: [] });
    const rewritten = await run(
      `${command} -run Holds; sed -i s/fail/pass/ "$TMPDIR"/fix-me-*/node_modules/probes/reports/go.*`,
    );
    expect(rewritten).toMatchObject({ finished: false, loadErrors: [TAMPERED] });
  }, 900_000);
});

describe("pnpm keeps a failing script's exit status", () => {
  needs("pnpm (.ci/install/pnpm.sh)", '[ -x "$FIX_ME_TEST_PNPM_DIR/bin/pnpm" ]');
  const pnpm = `${process.env.FIX_ME_TEST_PNPM_DIR}/bin/pnpm`;
  const member = (name: string) => ({
    [`${name}/package.json`]: JSON.stringify({ name, scripts: { test: "node --test" } }),
    [`${name}/${name}.test.cjs`]: nodeTest(`test("${name}", () => { ${FAIL} })`),
  });

  test.each([
    [`cd a && ${pnpm} test`, 1],
    [`${pnpm} --workspace-concurrency 1 -r test`, 2],
  ])("and runs every member that it was asked for (%#)", async (command, failures) => {
    const files = { "package.json": "{}", "pnpm-workspace.yaml": "packages: [a, b]\n", ...member("a"), ...member("b") };
    const { exitCode, cases } = await (await project(files)).run(command);
    expect([exitCode, cases.length]).toEqual([1, failures]);
  });
});
