import { describe, expect, test } from "vitest";
import { runTests } from "../../src/ecosystems/runners/run-tests.js";
import { withSpare } from "../../src/environment/spare.js";
import { makeRepository } from "../support/git.js";
import { needsSandbox, testSandboxes } from "../support/sandboxes.js";
import { prepare, signal } from "./rig.js";

const WEB = {
  "web/package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "web/a.js": "",
  "web/a.test.js": 'require("node:test")("web", () => {});',
};
const API = {
  "api/requirements.txt": "",
  "api/src/rate.py": "RATE = 1\n",
  "api/test_rate.py":
    "import unittest, rate\nclass T(unittest.TestCase):\n  def test_rate(self): self.assertEqual(rate.RATE, 1)\n",
};
const MORE_WEB = { "web/b.js": "", "web/c.js": "" };
const LIMIT = { timeoutSeconds: 100 };

describe.each(["none", "docker"] as const)("several projects in %s", (kind) => {
  needsSandbox(kind);

  test("each is set up when it is needed, and an agent's sandbox runs the tests of all", async () => {
    const sandboxes = testSandboxes(kind);
    const environment = await prepare(sandboxes, makeRepository({ ...WEB, ...MORE_WEB, ...API }));
    expect(environment.projects.map(({ folder }) => folder)).toEqual(["web", "api"]);
    const apiTests = environment.projects[1]?.test ?? "";

    const sandbox = await environment.open(signal);
    await sandbox.writeFile("api/src/rate.py", Buffer.from("RATE = 2\n"));
    expect((await sandbox.run(apiTests, LIMIT)).output).toContain("2 != 1");
    await sandbox.run("git checkout -q api && rm web/b.js", LIMIT);
    expect((await sandbox.run(`${apiTests} && test ! -e ../web/b.js && echo >made`, LIMIT)).exitCode).toBe(0);
    expect((await sandbox.run("git status --porcelain", LIMIT)).output).toBe(" D web/b.js\n?? api/made\n");
    await sandbox.close();

    const projects = await environment.projectsFor(["api/src/rate.py", "web/a.js"], signal);
    expect(new Set(projects.map((project) => project.environment.key)).size).toBe(2);
    const passed = [];
    for (const { environment: own } of projects) {
      const room = await own.open(signal);
      passed.push(...(await runTests(room, own.test ?? "", 100)).cases.filter(({ status }) => status === "passed"));
      await room.close();
    }
    expect(passed.map(({ id }) => id)).toEqual(["api/test_rate.py::T::test_rate", "web/a.test.js::web"]);
  });
});

test("a project that cannot be tested is returned with the reason, and costs the others nothing", async () => {
  const repository = makeRepository({
    ...WEB,
    "shop/composer.json": "",
    "shop/tests/CartTest.php": "",
    "broken/package.json": JSON.stringify({ scripts: { test: "node --test" }, dependencies: { a: "file:gone.tgz" } }),
    "broken/.npmrc": "offline=true\n",
  });
  const done = new AbortController();
  const { environment, drain } = withSpare(await prepare(testSandboxes(), repository), done.signal);
  expect(environment.failedSetup).toBeNull();
  const paths = ["shop/Cart.php", "broken/a.js", "new/go.mod", "new/a_test.go"];
  const projects = await environment.projectsFor(paths, signal);
  expect(Object.fromEntries(projects.map((project) => [project.folder, project]))).toMatchObject({
    shop: { untested: expect.stringContaining("`shop` has tests, and no command") },
    broken: { environment: { failedSetup: { output: expect.stringContaining("gone.tgz") } } },
    new: { untested: expect.stringContaining("adds a project in `new`") },
  });
  done.abort();
  await drain();
});

test("a configured test command covers the repository", async () => {
  const environment = await prepare(testSandboxes(), makeRepository({ ...WEB, ...API }), {
    settings: { test: "make" },
  });
  expect(await environment.projectsFor(["api/src/rate.py", "web/a.js"], signal)).toMatchObject([
    { folder: ".", environment: { test: "make" } },
  ]);
});
