import { assert, describe, expect, test } from "vitest";
import { formatOf } from "../../src/ecosystems/packages.js";
import { makeRepository, type TestRepository } from "../support/git.js";
import { needs } from "../support/needs.js";
import { testSandboxes } from "../support/sandboxes.js";
import { npmRegistry, pythonIndex } from "./registries.js";
import { prepare, printed, signal } from "./rig.js";

function candidate({ repository, head }: TestRepository, files: Record<string, string>) {
  return repository.write(head, new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));
}

describe("a patch to package.json", () => {
  const manifest = (fields: object) => JSON.stringify({ name: "shop", version: "1.0.0", ...fields });
  const lock = { name: "shop", version: "1.0.0", lockfileVersion: 3, packages: { "": { name: "shop" } } };

  async function shop(token?: string) {
    const registry = await npmRegistry(token);
    const project = makeRepository({ "package.json": manifest({}), "package-lock.json": JSON.stringify(lock) });
    const env = { npm_config_registry: registry.address, FIX_ME_SETUP_SECRETS: "TOKEN", TOKEN: "dummy-token-1234" };
    const environment = await prepare(testSandboxes(), project, { env });
    const resolve = async (files: Record<string, string>) =>
      environment.withDependencies(await candidate(project, files), signal);
    return { registry, project, environment, resolve };
  }

  test("gets its package and lockfile, with no script run and nothing else of the patch installed", async () => {
    const { registry, project, environment, resolve } = await shop();
    const patched = manifest({ dependencies: { left: "^1.0.0" }, scripts: { preinstall: "touch ~/script-ran" } });
    const files = { "package.json": patched, "package-lock.json": "made up", "fix.js": "" };

    const result = await resolve(files);

    assert(result.kind === "resolved", JSON.stringify(result));
    const read = async (path: string) =>
      Buffer.from((await project.repository.readFile(result.tree, path)) ?? []).toString();
    expect(await read("package.json")).toBe(patched);
    expect(await read("package-lock.json")).toContain("https://registry.npmjs.org/left/-/left-1.0.0.tgz");
    const look = `git status --porcelain; find . ~ -name script-ran -o -name fix.js; node -p 'require("left")'`;
    expect(await printed(result.environment, look)).toBe("left");
    expect(result.environment.key).not.toBe(environment.key);
    expect(await printed(environment, "ls")).not.toContain("node_modules");

    registry.requests.length = 0;
    expect(await resolve(files)).toMatchObject({ kind: "resolved", tree: result.tree });
    expect(registry.requests).toEqual([]);
  });

  test("needs nothing for a version or a script, and is refused before any request when it names a source", async () => {
    const { registry, resolve } = await shop();
    const refused = { kind: "failed", step: { output: expect.stringContaining("refused") } };
    const dependencies = { left: "1" };

    expect(await resolve({ "package.json": manifest({ version: "2.0.0", scripts: { a: "b" } }) })).toEqual({
      kind: "unchanged",
    });
    expect(
      await resolve({ "package.json": manifest({ dependencies: { left: `${registry.address}/left/-/a.tgz` } }) }),
    ).toMatchObject(refused);
    expect(
      await resolve({ "package.json": manifest({ dependencies }), ".npmrc": `registry=${registry.address}` }),
    ).toMatchObject(refused);
    expect(await resolve({ "package.json": "{" })).toMatchObject({
      step: { output: expect.stringContaining("malformed") },
    });
    expect(registry.requests).toEqual([]);
  });

  test("fails with npm's own words when there is no such package", async () => {
    const result = await (await shop()).resolve({ "package.json": manifest({ dependencies: { missing: "1" } }) });
    expect(result).toMatchObject({ kind: "failed", step: { output: expect.stringContaining("404") } });
  });
});

describe("a patch to requirements.txt", () => {
  needs("Python with venv", "python3 -c 'import ensurepip'");

  test.each([
    ["detected", null],
    ["configured", "python3 -m venv .venv && pip install -r requirements.txt"],
  ])("gets its wheel beside what %s set-up installed, but no source archive is built", async (_, setup) => {
    const { address, requests } = await pythonIndex();
    const project = makeRepository({ "requirements.txt": "left\n", "app.py": "import left\n" });
    const settings = { setup: setup && `${setup} extra`, env: { PIP_DISABLE_PIP_VERSION_CHECK: "1" } };
    const environment = await prepare(testSandboxes(), project, { env: { PIP_INDEX_URL: address }, settings });
    const add = async (name: string) =>
      environment.withDependencies(await candidate(project, { "requirements.txt": `left\n${name}\n` }), signal);

    const result = await add("right>=1");

    assert(result.kind === "resolved", JSON.stringify(result));
    const imports = `import left, right${setup ? ", extra" : ""}; print(right.NAME)`;
    expect(await printed(result.environment, `git status --porcelain; python3 -c '${imports}'`)).toBe("right");
    expect(await add("unbuilt")).toMatchObject({ kind: "failed" });
    expect(requests).not.toContain("/unbuilt/unbuilt-1.0.tar.gz");
  });
});

describe("manifests", () => {
  const npm = (spec: string) => JSON.stringify({ scripts: { install: "PATCH" }, dependencies: { new: spec } });
  const pom = (body: string) => `<project><artifactId>a</artifactId>${body}</project>`;
  const jar = (more: string) =>
    `<dependencies><dependency><artifactId>new</artifactId>${more}</dependency></dependencies>`;
  const bases: Record<string, string> = {
    "package.json": '{"dependencies": {"own": "file:../own"}}',
    "requirements.txt": "--index-url https://own.test\nold\n",
    "pyproject.toml": '[project]\nversion = "1"\n',
    "setup.cfg": "[metadata]\nversion = 1\n[options]\ninstall_requires =\n    old\n",
    "Cargo.toml": '[package]\nversion = "1"\n',
    "go.mod": "module a\ngo 1.21\n",
    "pom.xml": pom(""),
  };
  const declared = (path: string, text: string) => formatOf(path)?.(bases[path] ?? "", text);

  test.each([
    ...["^1.2.3 || 2.x", "latest", "workspace:*", "npm:@a/b@1"].map((spec) => ["package.json", npm(spec), spec]),
    ["requirements.txt", "new[a]>=1,<2 ; python_version < '4' \\\n --hash=sha256:ab # PATCH", "own.test\nnew[a]"],
    ["pyproject.toml", '[build-system]\nrequires = ["PATCH"]\n[project]\ndependencies = ["new>=1"]', "new>=1"],
    ["pyproject.toml", '[tool.poetry.group.a.dependencies]\nnew = { version = "^1", extras = ["a"] }', "^1"],
    [
      "setup.cfg",
      "[options]\r\nsetup_requires = PATCH\r\ninstall_requires =\r\n  old # why\r\n\r\n  new>=1\r\n",
      "old\n    new>=1",
    ],
    ["Cargo.toml", "[package]\nbuild = 'PATCH'\n[target.'cfg(unix)'.dependencies]\nnew = '1'", 'new = "1"'],
    ["go.mod", "module a\ngo 1.21\nrequire (\n\tnew.test/a v1.0.0 // indirect\n)\n", "new.test/a v1.0.0 // indirect"],
    [
      "pom.xml",
      pom(`<properties><v>2.0</v></properties><build>PATCH</build>${jar(`<version>\${v}</version>`)}`),
      "<version>2.0<",
    ],
  ])("%s gives up its new dependency and nothing else (%#)", (path, text, kept) => {
    expect(declared(path, text)).toEqual({ kind: "changed", text: expect.stringContaining(kept) });
    expect(JSON.stringify(declared(path, text))).not.toContain("PATCH");
  });

  test.each([
    ...[
      "a/b",
      "github:a/b",
      "git+ssh://a.test/b",
      "file:x",
      ".",
      "a.tgz",
      "1.0.0-a.tgz",
      "1 a/b",
      "npm:a@b/c",
      "workspace:../a",
    ].map((spec) => ["package.json", npm(spec)]),
    ["package.json", '{"overrides": {"a": {"b": "https://a.test/b"}}}'],
    ...["-e .", "./a", "a.whl", "a @ https://a.test/a", "-r more.txt", "--extra-index-url a", "a==1 --no-binary a"].map(
      (line) => ["requirements.txt", line],
    ),
    ["pyproject.toml", '[project]\ndependencies = ["a @ git+https://a.test/a"]'],
    ["pyproject.toml", '[project]\ndependencies = ["a"]\n[tool.uv.sources]\na = { path = "a" }'],
    ["pyproject.toml", '[tool.poetry.dependencies]\na = { git = "https://a.test/a" }'],
    ["setup.cfg", "[options.extras_require]\ntest = a @ https://a.test/a"],
    ["Cargo.toml", '[dependencies]\na = { version = "1", registry = "other" }'],
    ["Cargo.toml", '[patch.crates-io]\na = { path = "a" }'],
    ["go.mod", "module a\ngo 1.21\nreplace a.test/b => ../b\n"],
    ["pom.xml", pom(jar("<systemPath>/a.jar</systemPath>"))],
    ["pom.xml", pom("<repositories><repository><url>https://a.test</url></repository></repositories>")],
  ])("%s is refused for %s", (path, text) => {
    expect(declared(path, text)).toMatchObject({ kind: "refused" });
  });

  test.each([
    ["package.json", '{"version": "2", "dependencies": {"own": "file:../own"}}'],
    ["requirements.txt", "# why\n--index-url https://own.test\n\nold\n"],
    ["pyproject.toml", '[project]\nversion = "2"'],
    ["setup.cfg", "[metadata]\nversion = 2\n[options]\ninstall_requires = old\n"],
    ["Cargo.toml", '[package]\nversion = "2"'],
    ["go.mod", "module a\ngo 1.22\n"],
    ["pom.xml", pom("<version>2</version>")],
  ])("%s needs no resolving when its dependencies stay", (path, text) => {
    expect(declared(path, text)).toEqual({ kind: "unchanged" });
  });
});
