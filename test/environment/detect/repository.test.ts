import { expect, test } from "vitest";
import { planFor } from "./plan.js";

const jest = { devDependencies: { jest: "29", prettier: "3" }, prettier: {}, scripts: { test: "jest" } };

test("a project in a subfolder is set up and tested there", async () => {
  const plan = await planFor({
    "package.json": {},
    "my app/package.json": jest,
    "my app/package-lock.json": {},
    "my app/a.js": "",
  });
  expect(plan).toMatchObject({
    test: "cd './my app' && npm test",
    manifests: ["my app/package.json", "my app/package-lock.json", "package.json"],
    format: [{ command: "prettier --write {files}" }],
    env: { PATH: expect.stringContaining("$ROOT/my app/node_modules/.bin:") },
  });
});

test("of several ecosystems the largest with tests is the main one", async () => {
  const plan = await planFor({
    "go.mod": "module a",
    "a.go": "",
    "a_test.go": "",
    "web/package.json": jest,
    "web/a.js": "",
    "examples/Cargo.toml": "",
    "examples/main.rs": "",
    Gemfile: "",
  });
  expect(plan.test).toBe("go test ./...");
});

test.each([
  [{ Makefile: "all:\ncheck: all\n" }, "make check"],
  [{ Makefile: "test:\n", "a.c": "", "b.c": "", "c.c": "", "tools/test_gen.py": "" }, "make test"],
  [{ "scripts/test.sh": "#!/bin/sh\n" }, "/bin/sh scripts/test.sh"],
  [{ "test.sh": "exit 0" }, "bash test.sh"],
  [{ Makefile: "test := 1\n", "README.md": "" }, null],
])("the unrecognised repository %j gets a general image and %j", async (files, command) => {
  expect(await planFor(files)).toMatchObject({ image: "buildpack-deps:bookworm", setup: [], test: command });
});

test.each([
  ['// Ours\n{ "image": "ghcr.io/acme/dev:2", /* "image": "no" */ }', "ghcr.io/acme/dev:2", 0],
  ['{ "build": { "dockerfile": "Dockerfile" } }', "node:22", 1],
  ['{ "image": "ubuntu:24.04", "features": { "ghcr.io/devcontainers/features/node:1": {} } }', "node:22", 1],
])("the devcontainer %j gives %s", async (devcontainer, image, notes) => {
  const plan = await planFor({ "package.json": jest, ".devcontainer/devcontainer.json": devcontainer });
  expect(plan.image).toBe(image);
  expect(plan.notes).toHaveLength(notes);
});

test.each([
  ["package.json", '{ "scripts": '],
  ["package.json", "[]"],
  ["package.json", `{ "name": "${"x".repeat(2 ** 20)}" }`],
  ["pyproject.toml", "[project"],
  ["pyproject.toml", 'project = "lib"'],
  ["Cargo.toml", "= ="],
  ["pom.xml", "<project><a></project>"],
])("a malformed %s is named in a note (%#)", async (path, text) => {
  expect((await planFor({ [path]: text })).notes).toEqual([expect.stringContaining(`\`${path}\` could not be read`)]);
});

test("a byte-order mark and CRLF change nothing", async () => {
  const text = JSON.stringify(jest, null, 2);
  const windows = await planFor({ "package.json": `\uFEFF${text.replaceAll("\n", "\r\n")}` });
  expect(windows).toEqual(await planFor({ "package.json": text }));
});

test("a pinned version is never read as a command", async () => {
  const manifest = { ...jest, packageManager: "pnpm@9; touch oops" };
  const plans = [
    await planFor({ "package.json": manifest, ".nvmrc": "20;oops" }),
    await planFor({ "requirements.txt": "a", ".python-version": "3.11$(oops)" }),
    await planFor({ "Cargo.toml": "", "rust-toolchain": "stable;oops" }),
  ];
  expect(JSON.stringify(plans)).not.toContain("oops");
});
