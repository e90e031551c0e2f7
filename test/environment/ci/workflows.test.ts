// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are expressions of workflows
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { job, recipesFor, workflow } from "./rig.js";

const PYTHON = { "pyproject.toml": '[project]\nname = "shop"\nversion = "1"', "shop.py": "", "tests/test_a.py": "" };
const node = (scripts: object, more = {}) => ({
  "package.json": { name: "shop", scripts, devDependencies: { vitest: "3" }, ...more },
  "test/a.test.js": "",
});
const first = async (...input: Parameters<typeof recipesFor>) => (await recipesFor(...input))[0];

test("one ordinary Linux cell is read, through a local action, and the guess comes last", async () => {
  const matrix = {
    os: ["windows-latest", "ubuntu-latest"],
    python: ["pypy3.10", "3.9", "3.12"],
    django: ["main", "5.1"],
  };
  const files = {
    ...PYTHON,
    ".github/actions/install/action.yml": stringify({
      inputs: { django: {}, driver: { default: "psycopg" } },
      runs: { steps: [{ shell: "bash", run: "pip install django==${{ inputs.django }} ${{ inputs.driver }}" }] },
    }),
    ...workflow({
      test: job(
        [
          { uses: "actions/setup-python@v5", with: { "python-version": "${{ matrix.python }}" } },
          "sudo apt-get update && sudo apt-get install -y libpq-dev",
          { if: "runner.os == 'Windows'", run: "pip install colorama" },
          { uses: "./.github/actions/install", with: { django: "${{ matrix.django }}" } },
          { run: "coverage run -m pytest --cov=shop tests", env: { TZ: "UTC", FORCE_COLOR: "1" } },
        ],
        { "runs-on": "${{ matrix.os }}", strategy: { matrix } },
      ),
    }),
  };
  const [own, ...others] = await recipesFor(files);
  expect(own).toMatchObject({
    source: "`.github/workflows/ci.yml`, job `test`",
    image: "python:3.12",
    packages: ["libpq-dev"],
    test: "python3 -m pytest tests",
    testVariables: [["TZ", "UTC"]],
  });
  expect(own.setup.install.join()).toMatch(/django==5\.1'? psycopg/);
  expect(own.setup.install.join()).not.toContain("colorama");
  expect(others.map(({ source }) => source)).toEqual([null]);

  const saved = Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  expect(await first(Object.fromEntries(saved))).toEqual(own);
});

test("no recipe publishes, deploys or holds a secret", async () => {
  const recipes = await recipesFor({
    ...node({ test: "vitest run", ship: "npm publish" }),
    "ci.sh": "#!/bin/sh\nnode generate.js\nnpm publish\n",
    ...workflow({
      test: job([
        "npm ci",
        "npm run ship",
        "./ci.sh",
        "curl -X POST https://example.com/started",
        { name: "Deploy the preview", run: "node preview.js" },
        { run: "node seed.js", env: { KEY: "${{ secrets.KEY }}" } },
        { run: "npm test", env: { TOKEN: "${{ secrets.TOKEN }}" } },
        "node afterwards.js",
        { name: "Deploy to the test server", run: "node afterwards.js" },
        { name: "Upload test results", run: 'node afterwards.js "$(date)"' },
      ]),
      live: job(["node live.js", "npm test"], { environment: "production" }),
    }),
    ...workflow({ test: job(["node tagged.js", "npm test"]) }, { push: { tags: ["v*"] } }, "a"),
  });
  expect(recipes[0]).toMatchObject({ test: "npm test", build: ["node generate.js"], testVariables: [] });
  expect(JSON.stringify(recipes)).not.toMatch(/publish|ship|ci\.sh|curl|preview|seed|TOKEN|afterwards|live\.js|tagged/);
});

test("steps that change CI's own machine are left out", async () => {
  const steps = [
    "sudo rm -rf /usr/share/dotnet\nsudo ldconfig\nmkdir /tmp/shop",
    "rm -rf $ANDROID_HOME/*",
    "mv tool /usr/local/bin",
    'for each in a b; do node generate.js "$(date)"; rm -rf /opt/ghc; done',
    "npm test",
  ];
  const recipes = await recipesFor({ ...node({ test: "vitest run" }), ...workflow({ test: job(steps) }) });
  expect(recipes.map(({ build }) => build)).toEqual([["mkdir -p /tmp/shop"], []]);
});

test("the checks are those that CI runs, and a build that CI tests without is left out", async () => {
  const scripts = {
    test: "vitest",
    "test:spec": "date && vitest run --dir test",
    lint: "eslint .",
    typecheck: "tsc --noEmit",
    build: "rollup -c",
  };
  const [own, ...others] = await recipesFor({
    ...node(scripts, { main: "dist/index.js" }),
    "test/a.test.js": 'import "shop";',
    ...workflow({
      test: job(["npm ci", "npm run test:spec", "npm run build"]),
      lint: job(["npm ci", "if git diff --quiet; then npm run lint; else ls | xargs -r npm run lint; fi"]),
    }),
  });
  expect(own).toMatchObject({ test: "npm run test:spec", build: [], checks: [{ command: "eslint {files}" }] });
  expect(others.at(-1)?.build).toEqual(["npm run build"]);
});

test("the build is kept when the test script runs it by a program of its own", async () => {
  const [own] = await recipesFor({
    ...node({ test: "tshy && mocha", build: "tshy" }, { main: "dist/index.js" }),
    "test/a.test.js": 'import "shop";',
    ...workflow({ test: job(["npm ci", "npm test"]) }),
  });
  expect(own.build).toContain("npm run build");
});

test.each([
  ["a suite that is split over jobs is run whole", "pytest tests/unit", /tests\/unit.*tests\/api/],
  ["a job that runs everything needs no other", "pytest -v", /^python3 -m pytest -v$/],
])("%s", async (_, command, expected) => {
  const jobs = { test: job([command]), api: job(["pytest tests/api"]), e2e: job(["pytest tests/browser"]) };
  const { test } = await first({ ...PYTHON, "tests/unit/test_b.py": "", ...workflow(jobs) });
  expect(test).toMatch(expected);
  expect(test).not.toContain("browser");
});

test("a suite that is split over a matrix is run whole, and once", async () => {
  const matrix = { part: ["unit", "api", "e2e"], database: ["sqlite", "memory"] };
  const { test } = await first({
    ...PYTHON,
    ...Object.fromEntries(matrix.part.map((part) => [`tests/${part}/test_a.py`, ""])),
    ...workflow({
      test: job(["pytest tests/${{ matrix.part }} --db=${{ matrix.database }}"], { strategy: { matrix } }),
    }),
  });
  expect(test?.match(/tests\/\w+/g)).toEqual(["tests/unit", "tests/api"]);
});

test.each(["pytest ${{ steps.list.outputs.folders }}", 'for each in a b; do pytest "$(ls)"; done; codecov'])(
  "a job gives no recipe when some of its tests cannot be run: %s",
  async (script) => {
    const recipes = await recipesFor({ ...PYTHON, ...workflow({ test: job([script, "pytest tests/test_a.py"]) }) });
    expect(recipes).toMatchObject([{ source: null }]);
  },
);

test("no recipe of a workspace tests only the member that CI names", async () => {
  const recipes = await recipesFor({
    "Cargo.toml": '[workspace]\nmembers = ["a", "b"]',
    "a/Cargo.toml": '[package]\nname = "a"',
    "a/src/lib.rs": "#[test] fn a() {}",
    "b/Cargo.toml": '[package]\nname = "b"',
    "b/src/lib.rs": "#[test] fn b() {}",
    ...workflow({ test: job(["cargo build", "cargo test -p a"]) }),
  });
  expect(recipes.map(({ build }) => build)).toContainEqual(["cargo build"]);
  for (const { test } of recipes) expect(test).toBe("cargo test --workspace --no-fail-fast");
});

test("options for one change, one machine or CI's own reports are dropped", async () => {
  const script = "yarn vitest run --project unit --changed ${{ github.event.pull_request.base.sha }} --shard=1/4";
  const { test } = await first({ ...node({ test: "vitest" }), ...workflow({ test: job([script]) }) });
  expect(test).toBe("vitest run --project unit");
  const django = job(["python runtests.py --testrunner xmlrunner.extra.djangotestrunner.XMLTestRunner -v2"]);
  expect((await first({ ...PYTHON, ...workflow({ test: django }) })).test).toBe("python3 runtests.py -v2");
});

test("a Python project that only tests with Cython is not rebuilt", async () => {
  const pyproject = `${PYTHON["pyproject.toml"]}\n[dependency-groups]\ntest = ["cython"]`;
  expect((await first({ ...PYTHON, "pyproject.toml": pyproject, "tests/sample.pyx": "" })).build).toEqual([]);
});

test("Go's tags and Cargo's features are CI's", async () => {
  const go = {
    "go.mod": "module a\ngo 1.22",
    "a_test.go": "",
    ...workflow({ test: job(["go test -race -tags db ./..."]) }),
  };
  expect((await first(go)).test).toBe("go test -tags=db ./...");
  const rust = {
    "Cargo.toml": '[package]\nname = "a"',
    "src/lib.rs": "",
    ...workflow({ test: job(["cargo test\ncargo test --features serde,std"]) }),
  };
  expect((await first(rust)).test).toContain("--features serde,std");
});

test("set-up compiles with CI's RUSTFLAGS, as the tests do", async () => {
  const { variables } = await first({
    "Cargo.toml": '[package]\nname = "a"',
    "src/lib.rs": "",
    ...workflow({ test: job(["cargo test"], { env: { RUSTFLAGS: "--cfg unstable" } }) }),
  });
  expect(variables).toContainEqual(["RUSTFLAGS", "--cfg unstable"]);
});

test("CMake gets the project's options that CI turns on, without its instruments", async () => {
  const { test } = await first({
    "CMakeLists.txt": 'option(WITH_UTILS "" OFF)\noption(WITH_ASAN "" OFF)\noption(WITH_GUI "" OFF)\nenable_testing()',
    "a.c": "",
    ...workflow({ test: job(["cmake -B out -DWITH_UTILS=ON -DWITH_ASAN=ON -DWITH_GUI=OFF\nctest --test-dir out"]) }),
  });
  expect(test?.match(/-D\S+/g)).toEqual(["-DWITH_UTILS=ON"]);
});

test("make says what a target runs, and just's plain recipes are read", async () => {
  const Makefile = "DIR = tests\ndeps:\n\tpip install freezegun\ntest: deps\n\t$(info Testing)\n\t@pytest -x $(DIR)\n";
  const justfile = "dir := 'tests'\ndeps:\n  pip install freezegun\ntest *args: deps\n  pytest -x {{dir}} {{args}}\n";
  for (const files of [{ Makefile }, { justfile }]) {
    const { test, build, setup, source } = await first({ ...PYTHON, ...files });
    expect({ test, build, source }).toEqual({
      test: "python3 -m pytest -x tests",
      build: [],
      source: `\`${Object.keys(files)}\``,
    });
    expect(setup.install.join()).toContain("freezegun");
  }
});

test("a workflow that is broken, or tests nothing, leaves the guess", async () => {
  const broken = { ".github/workflows/a.yml": "jobs: [", ".github/workflows/b.yml": "on: push\njobs: { a: 1 }" };
  const recipes = await recipesFor({ ...PYTHON, ...broken, ...workflow({ test: job(["echo 'open", "ls"]) }) });
  expect(recipes).toMatchObject([{ source: null }]);
});

test("Node's version is one that CI tests with, and that the pinned pnpm runs on", async () => {
  const setUp = { uses: "actions/setup-node@v4", with: { "node-version": "${{ matrix.node }}" } };
  const tested = workflow({ test: job([setUp, "npm test"], { strategy: { matrix: { node: [16, 18] } } }) });
  expect(await first({ ...node({ test: "vitest" }), ...tested })).toMatchObject({
    image: "node:18",
    runtime: { name: "Node 18" },
  });
  expect((await first(node({ test: "vitest" }, { packageManager: "pnpm@11.1.0" }))).runtime?.name).toBe("Node 22");
  expect((await first(node({ test: "vitest" }))).runtime).toBeNull();
});

test.each([
  ["tests among other duties", "Lint, Test, Build & Pack", job(["npm test"], { name: "Check" })],
  ["needs nothing of another job's", "All", job([{ uses: "actions/download-artifact@v4" }, "npm test"])],
])("of two jobs, the one that %s is taken", async (_, name, rival) => {
  const jobs = { "test-dist": rival, all: job(["npm test"], { name }) };
  expect((await first({ ...node({ test: "vitest" }), ...workflow(jobs) })).source).toContain("job `all`");
});

test("Maven's modules are packaged if CI does so, and else only tested", async () => {
  const pom = (inner: string) => `<project>${inner}</project>`;
  const files = {
    "a/pom.xml": pom(""),
    "a/src/test/java/ATest.java": "",
    ...workflow({ test: job(["mvn -B verify"]) }),
  };
  const phases = async (inner: string) =>
    (await recipesFor({ ...files, "pom.xml": pom(inner), "src/test/java/BTest.java": "" })).map(({ test }) =>
      test?.replace(/.* /, ""),
    );
  expect([...new Set(await phases("<modules><module>a</module></modules>"))]).toEqual(["package", "test"]);
  expect((await phases(""))[0]).toBe("test");
});
