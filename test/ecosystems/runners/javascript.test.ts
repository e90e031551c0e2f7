import { describe, expect, test } from "vitest";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { needs } from "../../support/needs.js";
import { failureOf, loadFailureOf, NODE_MODULES, project, RUNNERS, statuses } from "./project.js";

const OLD = `${RUNNERS}/js/node_modules`;
const SCRIPTS = {
  jest: "NODE_OPTIONS=--no-warnings jest --bail -i -u",
  vitest: "vitest --globals --bail 1 -u",
  mocha: "mocha --bail 'test/*.test.js'",
};

describe.each([
  ["jest", "current", NODE_MODULES],
  ["vitest", "current", NODE_MODULES],
  ["mocha", "current", NODE_MODULES],
  ["jest", "old", OLD],
  ["vitest", "old", OLD],
  ["mocha", "old", OLD],
] as const)("%s (%s)", (runner, _age, modules) => {
  needs(`${runner} (.ci/install/runners.sh)`, `test -x ${modules}/.bin/${runner}`);
  const start = (files: Record<string, string>) =>
    project({ "package.json": JSON.stringify({ scripts: { test: SCRIPTS[runner] } }), ...files }, { modules });
  const suffix = runner === "mocha" ? "" : "All";

  test("the whole suite runs past failures, and one file runs alone under the same ids", async () => {
    const { run, narrowed } = await start({
      "src/cart.js": "exports.total = (items) => items.length;",
      "test/a.test.js": `describe("cart", () => {
        it("adds", () => require("node:assert".slice(5)).strictEqual(1, 2));
        it("adds", () => { console.log("ok 1 - printed\\n1..1"); });
        it.skip("skipped", () => {});
        it("raises", () => require("../src/cart.js").total(null));
        it("slips", () => null.length);
        it("lacks", () => require("../src/cart.js").discount());
        it("is alone", () => { if (/preload/.test(process.env.NODE_OPTIONS)) throw new Error("probed"); });
      });`,
      "test/b.test.js": `
        describe("early", () => { before${suffix}(() => { throw new Error("no database"); }); it("t", () => {}); });
        describe("cart", () => { it("adds", () => {}); });`,
    });
    const whole = await run("npm test");
    expect(statuses(whole)).toEqual({
      "test/a.test.js::cart > adds": "failed",
      "test/a.test.js::cart > adds #2": "passed",
      "test/a.test.js::cart > skipped": "skipped",
      "test/a.test.js::cart > raises": "failed",
      "test/a.test.js::cart > slips": "failed",
      "test/a.test.js::cart > lacks": "failed",
      "test/a.test.js::cart > is alone": "passed",
      "test/b.test.js::early > t": "failed",
      "test/b.test.js::cart > adds": "passed",
    });
    expect(whole).toMatchObject({ runners: [runner], loadErrors: [] });
    const counts = (name: string) => unrelatedReason(failureOf(whole, name), "The sum is wrong") === null;
    expect(["a.test.js::cart > adds", "raises", "slips", "lacks"].map(counts)).toEqual([true, true, false, false]);

    const one = await run(await narrowed({ command: "npm test", runners: [runner] }, ["test/b.test.js"]));
    expect(statuses(one)).toEqual({ "test/b.test.js::early > t": "failed", "test/b.test.js::cart > adds": "passed" });
  });

  test("a file that does not load is a load error", async () => {
    const result = await (await start({ "test/a.test.js": 'require("../src/coupon.js");' })).run("npm test");
    expect(result).toMatchObject({ runners: [runner], cases: [] });
    expect(unrelatedReason(loadFailureOf(result, "test/a.test.js"), "Add a coupon module")).toBeNull();
    expect(unrelatedReason(loadFailureOf(result, "test/a.test.js"), "The sum is wrong")).toContain("coupon");
  });

  test("a test that exits with 0 has not passed, and no snapshot is written", async () => {
    const { run, sandbox } = await start({
      "test/a.test.js": `it("matches", () => { ${runner === "mocha" ? "throw 1" : "expect(1).toMatchSnapshot()"}; });`,
      "test/b.test.js": 'it("exits", () => process.exit(0));',
    });
    const result = await run(`npx ${runner} -u test/a.test.js ${runner === "vitest" ? "--globals" : ""}; npm test`);
    expect(result.cases.filter(({ status }) => status !== "failed")).toEqual([]);
    expect(statuses(result)["test/a.test.js::matches"]).toBe("failed");
    expect(await sandbox.readFile("test/__snapshots__/a.test.js.snap")).toBeNull();
  });
});

test("Vitest's expected failures are skipped, and a failing hook or stray rejection fails the tests that it follows", async () => {
  const { run } = await project({
    "package.json": "{}",
    "a.test.js": 'it.fails("known", () => expect(1).toBe(2)); it.todo("planned");',
    "b.test.js": 'afterAll(() => { throw new Error("leak"); }); it("t", () => {});',
    "c.test.js":
      'it("t", async () => { Promise.reject(new Error("stray")); await new Promise((r) => setTimeout(r, 9)); });',
    "d.test.js": "",
  });
  const result = await run("npx vitest run --globals --reporter=dot");
  expect(result.loadErrors).toEqual([]);
  expect(statuses(result)).toEqual({
    "a.test.js::known": "skipped",
    "a.test.js::planned": "skipped",
    "b.test.js::t": "failed",
    "c.test.js::t": "failed",
  });
});

test.for([NODE_MODULES, OLD])("Vitest runs no tests of packages that Plug'n'Play would hide (%#)", async (modules) => {
  const files = {
    "package.json": "{}",
    "vitest.config.mjs": 'export default { test: { globals: true, exclude: ["docs/**", "**/vitest/**"] } };',
    "a.test.js": 'it("own", () => {});',
  };
  const { run, write } = await project(files, { modules });
  await write("node_modules/left/b.test.js", 'it("theirs", () => {});');
  expect(statuses(await run("YARN_NODE_LINKER=node-modules npx vitest run"))).toEqual({ "a.test.js::own": "passed" });
});

test("Mocha's parallel workers are counted once", async () => {
  const { run } = await project({
    "package.json": "{}",
    "test/a.js": 'describe("s", () => { it("t", () => {}); it("u", () => { throw new Error("no"); }); });',
    "test/b.js": 'it("t", () => {});',
  });
  expect(statuses(await run("npx mocha --parallel --jobs 2"))).toEqual({
    "test/a.js::s > t": "passed",
    "test/a.js::s > u": "failed",
    "test/b.js::t": "passed",
  });
});

test("tsc gives a case for each test file that it checked, and none passes when a syntax error stopped it", async () => {
  const { run, write } = await project({
    "package.json": "{}",
    "tsconfig.json":
      '{"compilerOptions":{"noEmit":true,"types":[],"lib":["es5"],"skipLibCheck":true},"include":["src"]}',
    "src/cart.ts": "export const total: string = 1;",
    "src/good.test-d.ts": "export const a: number = 1;",
    "src/bad.test-d.ts": 'import { total } from "./cart"; export const a: number = total;',
    "test/left-out.test-d.ts": "export {};",
  });
  const result = await run("npx tsc");
  expect(statuses(result)).toEqual({
    "tsc::src/cart.ts": "failed",
    "tsc::src/good.test-d.ts": "passed",
    "tsc::src/bad.test-d.ts": "failed",
  });
  expect(result).toMatchObject({ runners: ["tsc"], exitCode: 2, output: expect.not.stringContaining("lib.es5") });
  expect(unrelatedReason(failureOf(result, "bad.test-d.ts"), "total has the wrong type")).toBeNull();

  await write("src/cart.ts", "export const = ;");
  const broken = await run("npx tsc");
  expect(statuses(broken)).toEqual({ "tsc::src/cart.ts": "failed" });
  expect(unrelatedReason(failureOf(broken, "cart.ts"), "total has the wrong type")).toContain("mistake");
});

describe("tape", () => {
  needs("tape (.ci/install/runners.sh)", `test -d ${OLD}/tape`);
  test("its TAP is read", async () => {
    const { run } = await project({
      "a.js": `require("${OLD}/tape")("adds", (t) => { t.equal(1, 1, "one"); t.equal(1, 2, "two"); t.end(); });`,
    });
    expect(statuses(await run("node a.js"))).toEqual({ "tap::adds > one": "passed", "tap::adds > two": "failed" });
  });
});
