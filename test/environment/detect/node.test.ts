import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { planFor } from "./plan.js";

const jest = { devDependencies: { jest: "29" }, scripts: { test: "jest" } };
const withScripts = (scripts: object) => planFor({ "package.json": { ...jest, scripts } });

describe("a Node project is installed with its own package manager", () => {
  test.each([
    ["package-lock.json", "{}", "npm ci", "npm test"],
    ["pnpm-lock.yaml", "lockfileVersion: '6.0'\n", "pnpm@8", "pnpm test"],
    ["pnpm-lock.yaml", "lockfileVersion: '9.0'\n", "pnpm@10", "pnpm test"],
    ["yarn.lock", "# yarn lockfile v1\n", "yarn install --pure-lockfile", "yarn test"],
    ["yarn.lock", "__metadata:\n  version: 8\n", "@yarnpkg/cli-dist@4", "yarn test"],
    ["bun.lock", "{}", "bun install --no-save", "bun run test"],
  ])("%s that starts %j", async (lockfile, text, install, command) => {
    const plan = await planFor({ "package.json": jest, [lockfile]: text });
    expect(plan.setup.join("\n")).toContain(install);
    expect(plan.test).toBe(command);
    expect(plan.manifests).toEqual(["package.json", lockfile]);
    expect(plan.resolvers).toEqual([
      {
        manifests: ["package.json"],
        lockfiles: [lockfile],
        command: expect.stringMatching(/ignore-scripts|skip-build/),
      },
    ]);
  });

  test("packageManager decides between two lockfiles, and pins the version", async () => {
    const manifest = { ...jest, packageManager: "yarn@3.6.4+sha256.abc" };
    const plan = await planFor({ "package.json": manifest, "pnpm-lock.yaml": "", "yarn.lock": "" });
    expect(plan.setup[0]).toMatch(/cli-dist@3\.6\.4$/);
  });

  test.each([
    [{ "package.json": {}, "bun.lock": "", "a.test.ts": 'import { test } from "bun:test";' }, "bun test"],
    [{ "package.json": { scripts: { test: "eslint . && bun test" } } }, "bun test"],
    [{ "package.json": { ...jest, scripts: { test: "bun test" } }, "package-lock.json": "{}" }, "npm test"],
  ])("Bun is installed for %j", async (files, test) => {
    expect(await planFor(files)).toMatchObject({ test, setup: [expect.stringMatching(/ bun@1$/), expect.any(String)] });
  });

  test("without a lockfile, none is made and versions are those of the commit's day", async () => {
    const plan = await planFor({ "package.json": jest });
    expect(plan.setup[0]).toMatch(/^npm install --no-save --before=/);
    expect(plan.resolvers[0]).toMatchObject({ lockfiles: [], command: expect.stringContaining("--no-package-lock") });
  });
});

test.each([
  [{ ".nvmrc": "v18.19.0\r\n" }, {}, "node:18.19.0"],
  [{ ".nvmrc": "lts/Iron" }, {}, "node:iron"],
  [{ ".nvmrc": "lts/*" }, {}, "node:22"],
  [{ ".node-version": "20" }, { engines: { node: ">=22" } }, "node:20"],
  [{ ".tool-versions": "ruby 3.3\nnodejs 20.11.1\n" }, {}, "node:20.11.1"],
  [{}, { volta: { node: "16.20.2" } }, "node:16.20.2"],
  [{}, { engines: { node: ">=14" } }, "node:22"],
  [{}, { engines: { node: "^18.17 || ^20.3" } }, "node:20"],
  [{}, { engines: { node: "20.9.0" } }, "node:20.9.0"],
  [{}, { engines: { node: "whatever" } }, "node:22"],
])("the pins %j %j give %s", async (files, fields, image) => {
  expect((await planFor({ ...files, "package.json": { ...jest, ...fields } })).image).toBe(image);
});

describe("the test command", () => {
  test.each([
    ['echo "Error: no test specified" && exit 1', null],
    ["eslint .", null],
    ["jest --watchAll --coverage", "jest --coverage"],
    ["mocha -w test", "mocha test"],
    ["vitest watch", "vitest run"],
    ["xo && ava && tsd", "ava"],
    ["node test.js", "npm test"],
    ["jest -t 'a && b'", "npm test"],
    ["cd test && mocha", "npm test"],
    ["nyc mocha && nyc report | coveralls", "nyc mocha"],
    ["npm test", null],
  ])("for the script %j is %j", async (script, command) => {
    expect((await withScripts({ test: script })).test).toBe(command);
  });

  test("is the runner alone when the script also lints, builds and opens a browser", async () => {
    const plan = await withScripts({
      pretest: "npm run lint",
      test: "run-s build test:*",
      lint: "eslint --fix src && prettier --write src",
      build: "rimraf dist && rollup -c",
      "test:unit": "mocha spec",
      "test:browser": "karma start",
    });
    expect(plan).toMatchObject({
      test: "mocha spec",
      build: ["rimraf dist && rollup -c"],
      refresh: ["rimraf dist && rollup -c"],
      checks: [{ command: "eslint src" }, { command: "prettier --check src" }],
      notes: [expect.stringContaining("`karma start`")],
    });
  });

  test("leaves what follows the runner to the checks, so that it still has to pass", async () => {
    const plan = await withScripts({ test: "jest && node scripts/smoke.js && rm -rf tmp" });
    expect(plan).toMatchObject({ test: "jest", checks: [{ command: "node scripts/smoke.js" }] });
  });

  test("is an installed runner when no script names it", async () => {
    const plan = await planFor({ "package.json": { devDependencies: { vitest: "3" } }, "src/a.test.ts": "" });
    expect(plan.test).toBe("vitest run");
  });
});

test.each([
  ["../dist/index.js", ["npm run build"]],
  ["lib", ["npm run build"]],
  ["..", ["npm run build"]],
  ["../src/index.js", []],
])("tests that import %j get the build %j", async (path, build) => {
  const manifest = { ...jest, name: "lib", main: "dist/index.js", scripts: { test: "jest", build: "tsc" } };
  const plan = await planFor({ "package.json": manifest, "test/a.test.js": `import lib from "${path}";` });
  expect(plan.build).toEqual(build);
});

test("a workspace builds the packages that its others import, in order", async () => {
  const member = (name: string, dependencies: object) => ({
    name,
    main: "dist/index.js",
    scripts: { build: "tsc" },
    dependencies,
  });
  const plan = await planFor({
    "package.json": { scripts: { test: "vitest" } },
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n  - '!packages/old'\n",
    "packages/app/package.json": member("app", { core: "workspace:*" }),
    "packages/core/package.json": member("core", { util: "workspace:*" }),
    "packages/util/package.json": member("util", {}),
    "packages/old/package.json": member("old", { app: "1" }),
  });
  expect(plan.build.map((command) => command.match(/cd (\S+)/)?.[1])).toEqual(["packages/util", "packages/core"]);
  expect(plan.test).toBe("pnpm test");
  expect(plan.manifests).toContain("packages/app/package.json");
  expect(plan.notes).toEqual([]);
});

test("Prettier formats only where the repository uses it", async () => {
  const manifest = { devDependencies: { prettier: "3", typescript: "5" } };
  expect((await planFor({ "package.json": manifest })).format).toEqual([]);
  expect(await planFor({ "package.json": manifest, ".prettierrc": "{}", "tsconfig.json": "{}" })).toMatchObject({
    format: [{ command: "prettier --write {files}" }],
    checks: [{ command: "tsc --noEmit" }],
  });
});

test("a script that is called under several variables runs under each, even after one fails", async () => {
  const { test: command } = await withScripts({
    test: "cross-env TZ=Europe/London npm run zone && TZ=Asia/Tokyo npm run zone && jest",
    zone: "jest zone",
  });
  const runs = ["TZ=Europe/London jest zone", "TZ=Asia/Tokyo jest zone", "jest"];
  expect(command).toBe(`failed=0; ${runs.map((run) => `${run} || failed=1; `).join("")}[ $failed = 0 ]`);
});

test("pnpm's pattern for several scripts is followed, and only the tests among them are taken", async () => {
  const plan = await withScripts({ test: "pnpm run /^test:/", "test:lint": "eslint .", "test:unit": "jest" });
  expect(plan.test).toBe("jest");
});

test("a variable that a script is called with reaches the script's arguments", async () => {
  const { test: command } = await withScripts({ test: "DB=pg npm run t && DB=lite npm run t", t: "mocha test/$DB" });
  const printed = execFileSync("bash", ["-c", `mocha() { echo "$@"; }; ${command}`]).toString();
  expect(printed).toBe("test/pg\ntest/lite\n");
});
