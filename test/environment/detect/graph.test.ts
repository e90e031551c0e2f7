import { expect, test } from "vitest";
import { detectProjects } from "../../../src/environment/detect/detect.js";
import { projectOfCommand } from "../../../src/environment/routing.js";
import { makeRepository } from "../../support/git.js";
import { asFiles, type Fixture } from "./plan.js";

function graphOf(fixture: Fixture) {
  const { repository, head } = makeRepository(asFiles(fixture));
  return detectProjects(repository, head);
}

const inFolder = (folder: string, files: Fixture): Fixture =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [folder === "." ? path : `${folder}/${path}`, text]));
const js = (folder: string, manifest: object = {}, source = "") =>
  inFolder(folder, {
    "package.json": { scripts: { test: "node --test" }, ...manifest },
    "a.js": source,
    "a.test.js": "",
  });
const py = (folder: string, files: Fixture = {}) =>
  inFolder(folder, { "pyproject.toml": '[project]\nname = "a"', "tests/test_a.py": "", ...files });
const go = (folder: string, more = "") =>
  inFolder(folder, { "go.mod": `module a\n${more}`, "a.go": "", "a_test.go": "" });
const rs = (folder: string, manifest = "") => inFolder(folder, { "Cargo.toml": manifest, "src/lib.rs": "#[test]" });
const workspace = (test: string) => ({
  ...js(".", { workspaces: ["packages/*"], scripts: { test } }),
  ...js("packages/a"),
  ...js("packages/b"),
});

// Each row: the repository, then for each changed path the folders of the projects that it affects, in order.
test.each<[string, Fixture, Record<string, string>]>([
  [
    "side by side",
    { ...js("web"), ...py("api") },
    { "web/a.js": "web", "api/new.py": "api", "schema.json": "web api" },
  ],
  ["nested", { ...js("."), ...js("tools/x/cli") }, { "tools/x/cli/a.js": "tools/x/cli .", "a.js": ". tools/x/cli" }],
  [
    "nested in another language",
    { ...go("."), ...js("web") },
    { "a.go": ".", "README.md": ".", "data.json": ". web", "web/a.js": "web ." },
  ],
  [
    "a chain of a file: dependency and a relative import",
    { ...js("a"), ...js("b", { dependencies: { a: "file:../a" } }), ...js("c", {}, 'require("../b/a")'), ...js("d") },
    { "a/a.js": "a b c", "c/a.js": "c" },
  ],
  ["Go's replace", { ...go("a"), ...go("b", "replace a => ../a"), ...go("c") }, { "a/a.go": "a b", "b/a.go": "b" }],
  ["a crate by path", { ...rs("a"), ...rs("b", '[dependencies]\na = { path = "../a" }') }, { "a/src/lib.rs": "a b" }],
  [
    "Python by an editable install and by name",
    {
      ...py("a", { "core/x.py": "" }),
      ...py("b", { "requirements.txt": "-e ../a" }),
      ...py("c", { "c.py": "import core" }),
    },
    { "a/core/x.py": "a b c", "c/c.py": "c" },
  ],
  [
    "one data file read across languages",
    { ...js("web"), "web/rates.json": "{}", ...py("api", { "a.py": 'Path(__file__).parents[1] / "web/rates.json"' }) },
    { "web/rates.json": "web api", "web/a.js": "web" },
  ],
  ["a workspace whose root tests its members", workspace("node --test"), { "packages/a/a.js": "." }],
  ["a workspace whose root hands its tests on", workspace("npm test -ws"), { "packages/a/a.js": "." }],
  [
    "a workspace whose root tests only itself",
    workspace("node --test a.test.js"),
    { "packages/b/a.js": "packages/b . packages/a" },
  ],
  [
    "a Cargo workspace and a crate that it excludes",
    { ...rs(".", '[workspace]\nmembers = ["crates/*"]\nexclude = ["crates/b"]'), ...rs("crates/a"), ...rs("crates/b") },
    { "crates/a/src/lib.rs": ". crates/b" },
  ],
  [
    "examples, fixtures and a folder's type",
    {
      ...js("."),
      ...js("examples/apart"),
      ...js("examples/linked", { dependencies: { a: "file:../.." } }),
      ...js("test/fixtures/app"),
      "esm/package.json": { type: "module" },
      "esm/a.test.js": "",
      "docs/requirements.txt": "sphinx",
    },
    { "a.js": ". examples/linked", "examples/apart/a.js": "examples/apart .", "docs/conf.py": ". examples/linked" },
  ],
  [
    "packages whose tests are left to the root",
    { ...js("."), "hooks/package.json": { name: "hooks", peerDependencies: { a: "1" } }, "hooks/test/a.js": "" },
    { "hooks/a.js": "." },
  ],
  [
    "a dependent without tests",
    { ...go("a"), "b/go.mod": "replace a => ../a", "b/b.go": "" },
    { "a/a.go": "a", "b/b.go": "b" },
  ],
  [
    "a language that is not detected",
    { ...js("web"), "shop/composer.json": "", "shop/tests/CartTest.php": "" },
    { "shop/src/Cart.php": "shop", "web/a.js": "web" },
  ],
])("%s", async (_, fixture, expected) => {
  const graph = await graphOf(fixture);
  for (const [path, folders] of Object.entries(expected)) {
    expect((await graph.affectedBy([path])).map(({ folder }) => folder.path).join(" "), path).toBe(folders);
  }
});

test.each<[Fixture, string, string[]]>([
  [{ Gemfile: 'gem "rspec"', "spec/a_spec.rb": "" }, "bundle exec rspec", ["Ruby"]],
  [{ "a.gemspec": "", Rakefile: "Rake::TestTask.new", "test/a_test.rb": "" }, "rake test", ["Ruby"]],
  [{ "build.gradle.kts": "", "src/test/java/ATest.java": "" }, "gradle --no-daemon --offline", ["Gradle"]],
  [{ "pom.xml": "<project/>", "build.gradle": "", "src/test/java/ATest.java": "" }, "mvn", ["Maven"]],
  [
    { "CMakeLists.txt": "enable_testing()", Makefile: "test:", "tests/a.c": "", "tests/tool.rb": "" },
    "ctest",
    ["CMake"],
  ],
  [{ "CMakeLists.txt": "project(a)", Makefile: "test:", "tests/a.c": "" }, "make test", ["other"]],
  [{ ...js("."), Gemfile: "", "android/build.gradle": "", "CMakeLists.txt": "" }, "npm test", ["Node"]],
])("%j is tested with %s, as one project", async (fixture, command, kinds) => {
  const { main, projects } = await graphOf(fixture);
  expect(main.plan.test).toContain(command);
  expect(projects.map(({ ecosystem }) => ecosystem.name)).toEqual(kinds);
});

test("two languages in one folder affect each other only where one calls the other", async () => {
  const affected = async (source: string) => {
    const graph = await graphOf({ ...js(".", {}, source), ...py(".") });
    return (await graph.affectedBy(["a.py", "tests/data.json"])).map(({ ecosystem }) => ecosystem.name);
  };
  expect(await affected("")).toEqual(["Python"]);
  expect(await affected('spawn("python3", [script])')).toEqual(["Python", "Node"]);
});

test("a project is set up with those whose code it uses, and never tests a copy of them", async () => {
  const graph = await graphOf({
    ...js("lib", { main: "dist/a.js", scripts: { build: "tsc" }, devDependencies: { typescript: "5" } }),
    ...js("app", { dependencies: { "@acme/lib": "file:../lib" } }),
    "app/yarn.lock": "",
    ...py("core", { "src/core/a.py": "" }),
    ...py("api", { "requirements.txt": "../core" }),
  });
  const planOf = async (path: string) => graph.planOf((await graph.affectedBy([path]))[0] ?? graph.main);
  const app = await planOf("app/a.js");
  expect(app.setup[0]).toMatch(/^cd \.\/lib && .*npm install/);
  expect(app.manifests).toContain("lib/package.json");
  expect(app.build).toEqual([
    "cd ./lib && npm run build",
    "cd ./app && rm -rf node_modules/@acme/lib && ln -s ../../../lib node_modules/@acme/lib",
  ]);
  expect((await planOf("api/a.py")).env.PYTHONPATH).toBe("$ROOT/api:$ROOT/core/src:$ROOT/core");
});

test("an agent's command goes to the project whose program it calls", async () => {
  const { projects } = await graphOf({ ...js("."), ...js("my tools/cli"), ...py("api"), ...go("svc") });
  const expected = {
    "npm test": ".",
    "cd 'my tools/cli' && CI=1 timeout 60 npm test | tail": "my tools/cli",
    'node --test "my tools/cli/a.test.js"': "my tools/cli",
    "python3.12 -m pytest api/tests/test_a.py::test_a": "api",
    "pytest -q": "api",
    "(cd svc/ && make test)": "svc",
    "gofmt -w ./svc/a.go": "svc",
    "grep -r go svc; cat api/tests/test_a.py": undefined,
    "cat > notes <<'EOF'\ngo on\nEOF": undefined,
  };
  for (const [command, folder] of Object.entries(expected)) {
    expect(projectOfCommand(command, projects)?.folder.path, command).toBe(folder);
  }
});

test.each([
  ["another's", "BSD", ["Go"]],
  ["the repository's own", "MIT", ["Go", "Python"]],
])("loose tests under %s licence", async (_, licence, languages) => {
  const copied = inFolder("test/tool-1.2", { LICENSE: licence, "test_tool.py": "" });
  const { projects } = await graphOf({ ...go("."), LICENSE: "MIT", ...copied });
  expect(projects.map(({ ecosystem }) => ecosystem.name).sort()).toEqual(languages);
});
