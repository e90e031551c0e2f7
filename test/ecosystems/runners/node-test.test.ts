import { describe, expect, test } from "vitest";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { needs } from "../../support/needs.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { failureOf, loadFailureOf, project, RUNNERS, statuses } from "./project.js";

const HEAD = `import { after, describe, test } from "node:test"; import assert from "node:assert";\n`;
const CART = `${HEAD}
  describe("cart", () => {
    test("adds", () => { console.log("ok 1 - printed\\n1..1"); });
    test("adds", () => assert.equal(1, 2));
    test.skip("skipped", () => {});
    test.todo("planned", () => {});
  });
  test("outer", async (t) => { await t.test("inner", () => {}); });`;
const CART_RESULTS = {
  "test/cart.test.mjs::cart > adds": "passed",
  "test/cart.test.mjs::cart > adds #2": "failed",
  "test/cart.test.mjs::cart > skipped": "skipped",
  "test/cart.test.mjs::cart > planned": "skipped",
  "test/cart.test.mjs::outer": "passed",
  "test/cart.test.mjs::outer > inner": "passed",
};

describe("however a maintainer starts node:test, the results are the same", () => {
  test.each([
    "npm test",
    "node test/cart.test.mjs",
    "node --test --test-reporter=spec test/cart.test.mjs | tail -1",
    "cd test && NODE_OPTIONS=--no-warnings node --test cart.test.mjs || true",
    "node --test; node --test # twice",
    `echo 'require("node:test").run({ files: ["test/cart.test.mjs"] }).resume()' > run.cjs; node run.cjs`,
  ])("%s", async (command) => {
    const { run } = await project({ "package.json": '{"scripts":{"test":"node --test"}}', "test/cart.test.mjs": CART });
    const result = await run(command);
    expect(statuses(result)).toEqual(CART_RESULTS);
    expect(result).toMatchObject({ runners: ["node:test"], loadErrors: [] });
  });
});

describe("in bubblewrap", () => {
  needsSandbox("bubblewrap");
  test("the results are the same", async () => {
    const { run } = await project({ "test/cart.test.mjs": CART }, { kind: "bubblewrap" });
    expect(statuses(await run("node --test"))).toEqual(CART_RESULTS);
  });
});

describe.each([
  ["this Node", "node"],
  ...["18", "22", "24"].map((major) => [`Node ${major}`, `${RUNNERS}/node${major}/bin/node`]),
])("with %s", (name, node) => {
  needs(`${name} (.ci/install/runners.sh)`, `${node} --version`);

  test("a filter that leaves out a file's first test hides no result and fails nothing", async () => {
    const { run } = await project({ "test/cart.test.mjs": CART });
    const result = await run(`${node} --test --test-name-pattern='outer|inner' test/cart.test.mjs`);
    expect(Object.entries(statuses(result)).filter(([, status]) => status !== "skipped")).toEqual([
      expect.arrayContaining(["passed"]),
      expect.arrayContaining(["passed"]),
    ]);
    expect(result.finished).toBe(true);
  });

  test("exits, hooks, broken files and inner runs each come out as what they are", async () => {
    const { run } = await project({
      "test/cart.test.mjs": CART,
      "test/empty.test.mjs": "",
      "test/exit.test.mjs": `${HEAD} describe("s", () => { test("first", () => {}); test("exits", () => process.exit(0)); });`,
      "test/hook.test.mjs": `${HEAD} describe("s", () => { after(() => { throw new Error("leak"); }); test("t", () => {}); });`,
      "test/late.test.mjs": `${HEAD} test("t", () => { setTimeout(() => { throw new Error("late"); }, 20); });`,
      "test/broken.test.mjs": `${HEAD} import { total } from "../cart.mjs";`,
      "test/nested.test.mjs": `${HEAD} import { execSync } from "node:child_process";
        test("runs another", () => {
          assert.doesNotMatch(JSON.stringify([process.env.PATH, process.env.NODE_OPTIONS]), /preload|fix-me-.{36}\\/bin/);
          execSync("node inner.mjs");
        });`,
      "inner.mjs": `${HEAD} test("not ours", () => {});`,
      "cart.mjs": "export const sum = 1;",
    });
    const result = await run(`${node} --test`);
    expect(statuses(result)).toEqual({
      ...CART_RESULTS,
      "test/exit.test.mjs::s > first": "passed",
      "test/exit.test.mjs::s > exits": "failed",
      "test/hook.test.mjs::s > t": "failed",
      "test/late.test.mjs::t": "failed",
      "test/nested.test.mjs::runs another": "passed",
    });
    expect(result.loadErrors).toHaveLength(1);
    const broken = loadFailureOf(result, "test/broken.test.mjs");
    expect(unrelatedReason(broken, "Please export `total`")).toBeNull();
    expect(unrelatedReason(broken, "The sum is wrong")).toContain("`total` is missing");
  });
});

test("a test that hangs is named, and the runner is known although the command timed out", async () => {
  const { run } = await project({ "a.test.mjs": `${HEAD} test("spins", () => { for (;;); });` });
  const result = await run("node --test", 6);
  expect(result).toMatchObject({ exitCode: null, runners: ["node:test"] });
  expect(unrelatedReason(failureOf(result, "spins"), "The sum is wrong")).toContain("did not finish");
});

test("a reproduction is in doubt unless it fails for the issue's reason", async () => {
  const { run } = await project({
    "src/cart.mjs": "export const total = (items) => items.length; export const clear = (items) => items.wipe();",
    "a.test.mjs": `${HEAD} import * as cart from "./src/cart.mjs";
      test("asserts", () => assert.equal("x is not a function", 2));
      test("raises", () => cart.total(null));
      test("source lacks", () => cart.clear([]));
      test("lacks", () => cart.discount());
      test("slips", () => null.length);
      test("waits", { timeout: 20 }, () => new Promise((done) => setTimeout(done, 300)));`,
    "b.test.mjs": `${HEAD} test(;`,
  });
  const result = await run("node a.test.mjs; node b.test.mjs");
  const counts = (name: string, issue = "The sum is wrong") => unrelatedReason(failureOf(result, name), issue) === null;
  expect(["asserts", "raises", "source lacks", "::lacks", "slips", "waits"].filter((name) => counts(name))).toEqual([
    "asserts",
    "raises",
    "source lacks",
  ]);
  expect(counts("::lacks", "Add discount()")).toBe(true);
  expect(unrelatedReason(loadFailureOf(result, "b.test.mjs"), "It throws a SyntaxError")).toContain("does not load");
});

test("one file of a workspace runs alone under the same ids", async () => {
  const { run, narrowed } = await project({
    "package.json": '{"workspaces":["packages/*"],"scripts":{"test":"npm test --workspaces"}}',
    ...Object.fromEntries(
      ["a", "b"].flatMap((name) => [
        [`packages/${name}/package.json`, `{"name":"${name}","scripts":{"test":"node --test"}}`],
        [`packages/${name}/it's.test.mjs`, `${HEAD} test("works", () => {});`],
      ]),
    ),
  });
  const whole = await run("npm test");
  const command = await narrowed({ command: "npm test", runners: whole.runners }, ["packages/b/it's.test.mjs"]);
  expect(whole.cases).toHaveLength(2);
  expect((await run(command)).cases).toEqual(whole.cases.filter(({ file }) => file === "packages/b/it's.test.mjs"));
});

test("a suite of 20,000 cases is read whole, and its output is bounded", async () => {
  const { run } = await project({
    "a.test.mjs": `${HEAD} for (let i = 0; i < 20000; i++) test("case " + i, () => {});`,
  });
  const result = await run("node a.test.mjs");
  expect(result.cases.filter(({ status }) => status === "passed")).toHaveLength(20_000);
  expect(result.output.length).toBeLessThan(17_000);
});

describe("under a threshold of coverage", () => {
  needs("Node 24 (.ci/install/runners.sh)", `test -x ${RUNNERS}/node24/bin/node`);

  test("the probes do not count", async () => {
    const { run } = await project({ "a.test.mjs": `${HEAD}test("a", () => {});` });
    const result = await run(
      `${RUNNERS}/node24/bin/node --test --experimental-test-coverage --test-coverage-lines=100`,
    );
    expect(result).toMatchObject({ exitCode: 0, cases: [{ status: "passed" }] });
    expect(result.output).not.toContain("probe");
  });
});
