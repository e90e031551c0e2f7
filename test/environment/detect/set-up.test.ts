import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { configSchema } from "../../../src/core/config/schema.js";
import { runTests } from "../../../src/ecosystems/runners/run-tests.js";
import { readOperatorEnvironment } from "../../../src/environment/operator.js";
import { prepareEnvironment } from "../../../src/environment/prepare.js";
import { makeRepository, type TestRepository } from "../../support/git.js";
import { needs } from "../../support/needs.js";
import { testSandboxes } from "../../support/sandboxes.js";
import { cacheOf, syntax } from "../rig.js";
import { asFiles, type Fixture } from "./plan.js";

const sandboxes = testSandboxes("none");
const asked: string[] = [];
const emptyIndex = createServer((request, response) => {
  asked.push(request.url ?? "");
  response.writeHead(404).end();
});
beforeAll(() => new Promise<void>((resolve) => emptyIndex.listen(0, "127.0.0.1", resolve)));
afterAll(() => emptyIndex.close());

/** Sets the repository's last commit up with no settings, and opens a sandbox on it. */
async function setUp({ repository, head, dir }: TestRepository) {
  asked.length = 0;
  const index = `http://127.0.0.1:${(emptyIndex.address() as AddressInfo).port}/`;
  const run = new AbortController();
  onTestFinished(() => run.abort());
  const environment = await prepareEnvironment({
    name: dir,
    checkout: { repository, commit: head, branch: "main", trustedCommit: head, submodule: async () => null },
    settings: configSchema.parse({}).environment,
    sandboxes,
    operator: readOperatorEnvironment({ PIP_INDEX_URL: index, NPM_CONFIG_REGISTRY: index }),
    syntax,
    cache: cacheOf(dir),
    signal: run.signal,
  });
  return { environment, sandbox: await environment.open(run.signal) };
}

async function baseline(project: TestRepository) {
  const { environment, sandbox } = await setUp(project);
  const { cases } = await runTests(sandbox, environment.test ?? "false", 100);
  return { failedSetup: environment.failedSetup, statuses: cases.map(({ status }) => status), asked };
}

const repositoryOf = (fixture: Fixture) => makeRepository(asFiles(fixture));
const PASSES_OFFLINE = { failedSetup: null, statuses: ["passed"], asked: [] };
const nodeTest = (check: string) => `require("node:test")("works", () => require("node:assert").ok(${check}));`;

test.each([
  { "package.json": { scripts: { test: "node --test" } }, "test/a.js": nodeTest("true") },
  { "a.test.js": nodeTest("true") },
])("a Node project without dependencies asks no registry (%#)", async (files) => {
  expect(await baseline(repositoryOf(files))).toEqual(PASSES_OFFLINE);
});

test("a workspace's tests all run, against the sibling's build of each new commit", async () => {
  const project = repositoryOf({
    "package.json": { workspaces: ["packages/*"], scripts: { test: "npm test --workspaces" } },
    "packages/app/package.json": { name: "app", dependencies: { lib: "*" }, scripts: { test: "node --test" } },
    "packages/app/a.test.js": nodeTest('require("lib") === 2'),
    "packages/lib/package.json": {
      name: "lib",
      version: "1.0.0",
      main: "dist/index.js",
      scripts: { build: "mkdir -p dist && cp source.js dist/index.js", test: "node --test" },
    },
    "packages/lib/source.js": "module.exports = 1;",
    "packages/lib/a.test.js": nodeTest('require("./source.js") === 2'),
  });
  expect((await baseline(project)).statuses).toEqual(["failed", "failed"]);
  project.commit({ "packages/lib/source.js": "module.exports = 2;" });
  expect(await baseline(project)).toMatchObject({ failedSetup: null, statuses: ["passed", "passed"] });
});

describe("a Python project", () => {
  needs("Python with pytest and venv", "python3 -c 'import pytest, ensurepip'");
  const pytestTest = "import lib\ndef test_one(): assert lib.ONE == 1\n";
  const unittestTest = "import unittest, lib\nclass T(unittest.TestCase):\n  def test_one(self): assert lib.ONE\n";
  const pyproject = '[project]\nname = "lib"\nversion = "1"\n';

  test.each([
    { "lib.py": "ONE = 1", "tests/test_lib.py": pytestTest },
    { "lib.py": "ONE = 1", "tests/test_lib.py": unittestTest },
    { "lib.py": "ONE = 1", "tests.py": unittestTest },
    { "pyproject.toml": pyproject, "src/lib/__init__.py": "ONE = 1", "tests/test_lib.py": pytestTest },
  ])("without dependencies asks no index (%#)", async (files) => {
    expect(await baseline(repositoryOf(files))).toEqual(PASSES_OFFLINE);
  });

  test("starts from bytecode, which git does not see and which hides no edit of the same size and time", async () => {
    const { sandbox } = await setUp(repositoryOf({ "lib.py": "ONE = 1", "tests/test_lib.py": pytestTest }));
    const printed = async (command: string) => (await sandbox.run(command, { timeoutSeconds: 60 })).output;
    expect(await printed("python3 -v -c 'import lib'")).toMatch(/code object from .*__pycache__\/lib\./);
    expect(await printed("git status --porcelain; ls tests")).toBe("test_lib.py\n");
    const edit = "printf 'ONE = 2' >new && touch -r lib.py new && mv new lib.py";
    expect(await printed(`${edit}; python3 -c 'import lib; print(lib.ONE)'`)).toBe("2\n");
  });

  test("still shows the compiler's warnings, which bytecode would hide", async () => {
    const sources = { "escape.py": String.raw`DIGIT = "\d"`, "literal.py": "SAME = len('') is 0", "lib.py": "ONE = 1" };
    const { sandbox } = await setUp(repositoryOf({ ...sources, "tests/test_lib.py": pytestTest }));
    const command = "python3 -W always -c 'import escape, literal'; ls __pycache__";
    const { output } = await sandbox.run(command, { timeoutSeconds: 60 });
    expect(output).toMatch(/invalid escape sequence.*"is" with.*\nlib\./s);
  });

  test("whose index has nothing is tested with the packages that are there, until one is missing", async () => {
    const project = repositoryOf({
      "requirements.txt": "pluggy",
      "lib.py": "import pluggy\nONE = 1",
      "test_lib.py": pytestTest,
    });
    expect(await baseline(project)).toMatchObject({ failedSetup: null, statuses: ["passed"] });
    project.commit({ "requirements.txt": "absent-package", "lib.py": "import absent_package" });
    expect((await baseline(project)).failedSetup?.output).toContain("No matching distribution");
  });
});

describe("a crate", () => {
  needs("cargo", "cargo --version");

  test("is tested with each new commit's code, not the one compiled in set-up", async () => {
    const source = (value: boolean) => `#[test] fn works() { assert!(${value}); }`;
    const manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false';
    const project = repositoryOf({ "Cargo.toml": manifest, "src/lib.rs": source(false) });
    expect((await baseline(project)).statuses).toEqual(["failed"]);
    project.commit({ "src/lib.rs": source(true) });
    expect(await baseline(project)).toEqual(PASSES_OFFLINE);
  });
});

describe("a gem", () => {
  needs("Ruby with Bundler and RSpec", "bundle --version && rspec --version");

  test("is tested through Bundler, with the gems that are there", async () => {
    const project = repositoryOf({
      Gemfile: 'gem "rspec"',
      "lib/cart.rb": "TOTAL = 1",
      "spec/cart_spec.rb": 'require "cart"\ndescribe("Cart") { it("sums") { expect(TOTAL).to eq(1) } }',
    });
    expect(await baseline(project)).toEqual(PASSES_OFFLINE);
  });
});

describe("a CMake project", () => {
  needs("CMake", "cmake --version && cc --version");

  test("is built with its tests turned on, from each new commit's code", async () => {
    const project = repositoryOf({
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
        project(shop C)
        option(SHOP_BUILD_TESTS "Builds the tests" OFF)
        if(SHOP_BUILD_TESTS)
          enable_testing()
          add_executable(cart tests/cart.c)
          add_test(NAME cart COMMAND cart)
        endif()`,
      "tests/cart.c": "int main(void) { return 1; }",
    });
    expect((await baseline(project)).statuses).toEqual(["failed"]);
    project.commit({ "tests/cart.c": "int main(void) { return 0; }" });
    expect(await baseline(project)).toEqual(PASSES_OFFLINE);
  });
});
