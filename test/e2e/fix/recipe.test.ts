import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { job, workflow } from "../../environment/ci/rig.js";
import { runCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { runFix } from "../../support/run.js";
import { CART, nodeTest } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { call, textOf } from "../../support/script.js";

test("a recipe from CI that does not work gives way to the next, whose trial is the baseline", async () => {
  const log = join(scratchFolder(), "runs");
  const counts = `if (!existsSync("test/empty.test.js")) appendFileSync(${JSON.stringify(log)}, "base ");`;
  const run = await runFix({
    files: {
      ...CART,
      "test/count.test.js": `import { appendFileSync, existsSync } from "node:fs";\n${nodeTest({ counts })}`,
      ...workflow({ test: job(["node --test gone/"]) }),
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.requestsOf("setup")).toEqual([]);
  expect(readFileSync(log, "utf8")).toBe("base ");
});

test("CI's set-up serves for the detected command when one of CI's own cannot start", async () => {
  const { dir } = makeRepository({
    ...CART,
    "test/cart.test.js": nodeTest({ rate: 'assert.equal(process.env.RATE, "7");' }),
    ...workflow({ test: job(["node --test test/cart.test.js\nnode --test gone/"], { env: { RATE: 7 } }) }),
  });
  const env = { FIX_ME_DATA: scratchFolder() };
  const checked = async () => JSON.parse((await runCli(["check", dir, "--json"], env)).stdout).projects;
  for (const _ of ["chosen", "remembered"])
    expect(await checked()).toMatchObject([{ test: "npm test", tests: { passed: 1, failed: 0 } }]);
});

test("an installation that fails is not repeated for the next recipe", async () => {
  const { dir } = makeRepository({
    ...CART,
    "package.json": JSON.stringify({ scripts: { test: "node --test" }, dependencies: { a: "file:missing.tgz" } }),
    ...workflow({ test: job(["npm install", "node --test test/cart.test.js"]) }),
  });
  const { recipe } = JSON.parse((await runCli(["check", dir, "--json"])).stdout);
  expect(recipe).toMatchObject({ problem: "set-up fails", passed_over: [] });
});

test("a flawless recipe that runs part of the suite does not replace a usable one that runs it all", async () => {
  const { dir } = makeRepository({
    ...CART,
    "test/optional.test.js": nodeTest({ optional: 'throw new Error("Cannot find module sharp");' }),
    "test/smallest.test.js": nodeTest({ smallest: "" }),
    Makefile: "test:\n\tnode --test test/smallest.test.js\n",
  });
  const { stdout } = await runCli(["check", dir, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ projects: [{ test: "npm test", tests: { passed: 3, failed: 1 } }] });
});

test("CI's command is kept beside a fixture, and gives way once it leaves out a real test", async () => {
  const project = makeRepository({
    ...CART,
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test test/*.test.js" } }),
    "test/samples/input.test.js": "",
    "test/rate.test.js": nodeTest({ rate: 'assert.equal(process.env.RATE, "7");' }),
    ...workflow({ test: job(["node --test test/cart.test.js test/rate.test.js"], { env: { RATE: 7 } }) }),
  });
  const env = { FIX_ME_DATA: scratchFolder() };
  const checked = async () => JSON.parse((await runCli(["check", project.dir, "--json"], env)).stdout).projects;
  expect(await checked()).toMatchObject([{ test: expect.stringContaining("rate.test.js"), tests: { passed: 3 } }]);
  project.commit({ "test/api.test.js": nodeTest({ api: "" }) });
  expect(await checked()).toMatchObject([{ test: "npm test", tests: { passed: 4, failed: 0 } }]);
});

describe("a test that CI's command leaves out still guards the patch", () => {
  const ci = workflow({ test: job(["node --test test/cart.test.js test/more.test.js"]) });
  const project = (script: string | undefined, files = {}) => ({
    ...CART,
    "package.json": JSON.stringify({ type: "module", scripts: { test: script } }),
    "test/more.test.js": nodeTest({ more: "" }),
    "test/api.test.js": nodeTest({ api: "" }),
    ...ci,
    ...files,
  });
  const commandFor = async (files) =>
    JSON.parse((await runCli(["check", makeRepository(files).dir, "--json"])).stdout).projects[0].test;

  test("when the command for the whole suite does not work", async () => {
    const unloadable = [1, 2, 3, 4, 5].map((n) => [`test/gpu${n}.test.js`, 'import "no-such-driver";']);
    const command = await commandFor(project("node --test test/*.test.js", Object.fromEntries(unloadable)));
    expect(command).toMatch(/api\.test\.js.*cart\.test\.js/s);
    expect(command).not.toContain("gpu");
  });

  test("when the package's own command runs it, and fewer tests in all", async () => {
    expect(await commandFor(project("node --test test/api.test.js"))).toMatch(/api\.test\.js.*cart\.test\.js/s);
  });

  test("when its trial is stopped for time", async () => {
    const slow = {
      ".github/fix-me.yml": "budget: { minutes: 2 }",
      "test/more.test.js": nodeTest({ more: "setInterval(() => {}, 1000);" }),
    };
    expect(await commandFor(project("node --test test/*.test.js", slow))).toMatch(/api\.test\.js.*cart\.test\.js/s);
  });
});

test("a command from CI that hangs and reports nothing gives way to the detected one", async () => {
  const { dir } = makeRepository({
    ...CART,
    ".github/fix-me.yml": "budget: { minutes: 3 }",
    "wait.cjs": "setInterval(() => {}, 1000);",
    ...workflow({ test: job([{ name: "Test", run: "node wait.cjs" }]) }),
  });
  const { stdout } = await runCli(["check", dir, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    recipe: { source: expect.stringContaining("ci.yml") },
    projects: [{ test: "npm test" }],
  });
});

const OWN_RUNNER = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node test/run.js" } }),
  "src/cart.js": CART["src/cart.js"],
  "test/cases.json": "[[[1, 2], 3], [[5], 5]]",
  "test/run.js": `import { total } from "../src/cart.js";
import { readFileSync } from "node:fs";
const cases = JSON.parse(readFileSync("test/cases.json"));
const passed = cases.map(([prices, sum]) => total(prices) === sum);
if (process.argv[2]) console.log(["TAP version 13", ...passed.map((ok, at) => (ok ? "ok " : "not ok ") + (at + 1) + " - case " + at), "1.." + cases.length].join("\\n"));
process.exitCode = Number(passed.includes(false));
`,
};

test("a repair's TAP counts only once it has reported a failing test, and is then remembered", async () => {
  const failing_test = { path: "test/cases.json", content: "[[[1, 2], 4]]" };
  const liar = call("submit_setup", { test: "printf 'TAP version 13\\nok 1 - all\\n1..1\\n'", failing_test });
  const honest = call("submit_setup", { test: "node test/run.js --tap", failing_test });
  const options = { repository: makeRepository(OWN_RUNNER), env: { FIX_ME_DATA: scratchFolder() } };
  const run = await runFix({
    ...options,
    script: { setup: (request) => [textOf(request).includes("not seen to report") ? honest : liar] },
  });
  expect(run.requestsOf("setup").map(textOf)).toEqual([
    expect.stringContaining("the tests give only an exit status"),
    expect.stringContaining("not seen to report a failing test"),
  ]);
  expect(run.outcome).toBe("fixed");
  expect(run.report).toContain("test: node test/run.js --tap");

  const { stdout, status } = await runCli(["check", options.repository.dir, "--json"], options.env);
  expect(JSON.parse(stdout)).toMatchObject({
    recipe: { source: "a model's repair" },
    projects: [{ tests: { passed: 2 } }],
  });
  expect(status).toBe(0);
});

test("fix-me check shows a working recipe and its snippet, or else what to configure, with no model", async () => {
  const project = makeRepository({
    ...CART,
    ".gitignore": "rate.js",
    "generate.cjs": 'require("fs").writeFileSync("rate.js", "export default " + process.env.RATE)',
    "test/rate.test.js": `import rate from "../rate.js";\n${nodeTest({ rate: "assert.equal(rate, 7);" })}`,
    ...workflow({ test: job(["node generate.cjs", "npm test"], { env: { RATE: 7 } }) }),
  });
  const noModel = { LLM_MODEL: "", LLM_API_KEY: "", LLM_BASE_URL: "", OPENAI_API_KEY: "" };
  const working = await runCli(["check", project.dir], noModel);
  expect(working.stdout).toMatch(/can verify fixes here.*ci\.yml`, job `test`.*3 tests passed/s);
  expect(working.status).toBe(0);

  const snippet = /```yaml\n(.*?)```/s.exec(working.stdout)?.[1] ?? "";
  project.commit({ ".github/workflows/ci.yml": null, ".github/fix-me.yml": snippet });
  const kept = await runCli(["check", project.dir, "--json"], noModel);
  expect(JSON.parse(kept.stdout)).toMatchObject({ outcome: "ready", projects: [{ tests: { passed: 3, failed: 0 } }] });

  project.commit({ ".github/fix-me.yml": "environment: { test: no-such-runner }" });
  const broken = await runCli(["check", project.dir], noModel);
  expect(broken.stdout).toMatch(/may not be able to verify.*environment\.test/s);
  expect(broken.status).toBe(1);
  expect((await runCli(["check", join(project.dir, "absent")])).status).toBe(2);
});
