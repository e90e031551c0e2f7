import { expect, test } from "vitest";
import { selectTests } from "../../../src/ecosystems/runners/select.js";
import { sourcesOf } from "../../support/sources.js";
import { project, statuses } from "./project.js";

const PY = "tests/test_a.py";
const JS = "test/a.test.js";
const EMPTY = [
  `${PY} tests/test_b.py tests/slow/test_c.py server/tests/test_d.py shop/cart.py`,
  `${JS} test/b.test.js e2e/c.test.js web/test/d.test.js unit/setup.js unit/e.test.js setup.js`,
  "go.mod a/a_test.go b/b_test.go tool/go.mod tool/t_test.go crates/shop/tests/api.rs",
].flatMap((paths) => paths.split(" "));
const scripts = (each: Record<string, string>): string => JSON.stringify({ scripts: each });
const sources = sourcesOf({
  ...Object.fromEntries(EMPTY.map((path) => [path, ""])),
  "package.json": scripts({
    test: "npm run -s test:unit",
    "test:unit": "TZ=UTC node --import ./setup.js --test test/*.js",
    prejest: "node make.js",
    jest: "jest --ci",
  }),
  "web/package.json": scripts({ test: "vitest run --project dom" }),
  "crates/shop/Cargo.toml": '[package]\nname = "shop"',
});
const BINS = 'PATH="$PWD/node_modules/.bin:$PATH" sh -c';
const select = (runners: string, command: string, ...files: string[]) =>
  selectTests({ command, runners: runners.split(" ") }, files, sources);

test.each([
  ["pytest", "pytest --reruns 2 tests", PY, `pytest --reruns 2 ${PY}`],
  ["pytest", "pytest --never-heard-of 'a b' -q tests/", PY, `pytest --never-heard-of 'a b' ${PY} -q`],
  [
    "pytest",
    'A=1 python -m pytest -m "not slow" "tests" -q',
    "t/a b.py",
    `A=1 python -m pytest -m "not slow" 't/a b.py' -q`,
  ],
  ["pytest", "pytest --cov", PY, `pytest ${PY} --cov`],
  ["pytest", "pytest --cov server --rootdir . -k tests", PY, `pytest --cov server --rootdir . -k tests ${PY}`],
  ["pytest", "pytest --doctest-modules shop tests $MORE", PY, `pytest --doctest-modules shop ${PY} $MORE`],
  ["pytest", "echo é; pytest tests 2>&1 | tee log; ./stop", PY, `echo é; pytest ${PY} 2>&1 | tee log; ./stop`],
  ["pytest", "pip install pytest && uv run pytest", PY, `pip install pytest && uv run pytest ${PY}`],
  ["pytest", "(cd server && pytest); pytest tests", PY, `(cd server && true); pytest ${PY}`],
  ["pytest", "cd ./server && { pytest; }", "server/tests/test_d.py", "cd ./server && { pytest tests/test_d.py; }"],
  ["pytest", "bash -ec 'pytest tests'", PY, `bash -ec 'pytest ${PY}'`],
  ["pytest", "make test", PY, `python -m pytest ${PY}`],
  [
    "unittest",
    "python3 -m unittest discover -s tests -v",
    PY,
    `PYTHONPATH=tests\${PYTHONPATH:+:$PYTHONPATH} python3 -m unittest test_a -v`,
  ],
  ["unittest", "python manage.py test tests --parallel 2", PY, "python manage.py test tests.test_a --parallel 2"],
  ["node:test", "node --import ./setup.js --test", JS, `node --import ./setup.js --test ${JS}`],
  ["node:test", "node --test --test-shard 1/1", JS, `node --test --test-shard 1/1 ${JS}`],
  [
    "node:test",
    "node --test --import ./test/b.test.js test/{a,b}.*",
    JS,
    `node --test --import ./test/b.test.js ${JS}`,
  ],
  ["jest", "cd web && A=b npx jest", "web/test/d.test.js", "cd web && A=b npx jest --runTestsByPath test/d.test.js"],
  ["jest", "rm -rf .cache/jest; jest 'a|b'", JS, `rm -rf .cache/jest; jest --runTestsByPath ${JS}`],
  ["jest", "npm run jest -- -w 2", JS, `${BINS} '(node make.js) && (jest --ci -w 2 --runTestsByPath ${JS})'`],
  ["vitest", "npm run build && vitest run -c x.ts test", JS, `npm run build && vitest run -c x.ts ${JS}`],
  [
    "vitest",
    "pnpm -r test",
    "web/test/d.test.js",
    `cd ./web && PATH="$PWD/node_modules/.bin:$PWD/../node_modules/.bin:$PATH" sh -c 'vitest run --project dom test/d.test.js'`,
  ],
  ["jest", "jest --testPathIgnorePatterns x e2e", JS, `jest --testPathIgnorePatterns x e2e --runTestsByPath ${JS}`],
  ["vitest", "vitest --coverage", JS, `vitest ${JS}`],
  ["vitest", "vitest run test --coverage --silent", JS, `vitest run ${JS} --silent`],
  ["jest", "jest --coverage --ci", JS, `jest --runTestsByPath ${JS} --ci`],
  ["jest", "jest --coverage false", JS, `jest --coverage false --runTestsByPath ${JS}`],
  ["mocha", "mocha -r a test; mocha -r b e2e", JS, `mocha -r a ${JS}; true`],
  ["mocha", "mocha unit/setup.js --exit test", JS, `mocha unit/setup.js ${JS} --exit`],
  ["mocha", "mocha 'unit/*.js'", "unit/e.test.js", "mocha unit/setup.js unit/e.test.js"],
  ["go", "go test -tags a -count 1 ./...", "a/a_test.go", "go test -tags a -count 1 ./a"],
  ["cargo", "cargo test --workspace -- -q", "crates/shop/tests/api.rs", "cargo test -p shop --test api -- -q"],
  ["cargo", "cargo test --workspace -F x", "crates/shop/src/lib.rs", "cargo test -p shop -F x"],
])("%s: `%s` is narrowed to %s", async (runner, command, file, narrowed) => {
  expect(await select(runner, command, file)).toEqual({ command: narrowed, files: [file] });
});

test.each([
  ["an unknown runner", "tap", "./run-tests", "a.sh"],
  ["a file of another language", "pytest", "pytest", JS],
  ["a file outside the suite's folder", "pytest", "cd server && pytest", PY],
  ["a file of another Go module", "go", "go test ./...", "tool/t_test.go"],
  ["a folder that a variable names", "pytest", "cd $APP && pytest", PY],
  ["a loop", "node:test", "for f in test/*; do node --test $f; done", JS],
  ["two runners that might each own the file", "jest node:test", "jest && node --test", JS],
  ["a shard", "node:test", "node --test --test-shard=1/2", JS],
  ["a command that does not parse", "pytest", "pytest 'tests", PY],
])("%s leaves the suite whole", async (_, runners, command, file) => {
  expect(await select(runners, command, file)).toBeNull();
});

test("files that the suite does not run are left out", async () => {
  const others = ["tests/slow/test_c.py", "server/tests/test_d.py", JS];
  expect(await select("pytest", "pytest --ignore tests/slow tests", PY, ...others)).toEqual({
    command: `pytest --ignore tests/slow ${PY}`,
    files: [PY],
  });
});

test("a runner that the suite had no time to start still gets its files", async () => {
  expect(await select("pytest", "pytest; jest", PY, JS)).toEqual({
    command: `pytest ${PY}; jest --runTestsByPath ${JS}`,
    files: [PY, JS],
  });
  expect(await select("pytest", "pytest; make js", PY, JS)).toEqual({
    command: `pytest ${PY}; make js`,
    files: [PY, JS],
  });
  expect(await select("pytest", "make test", PY, JS)).toBeNull();
});

test("files of two languages each go to their runner, and one failing does not stop the other", async () => {
  expect((await select("go pytest", "make test", "a/a_test.go", PY))?.command).toBe(
    `failed=0; (go test ./a) || failed=1; (python -m pytest ${PY}) || failed=1; exit $failed`,
  );
});

test("a runner that scripts hide keeps its variables and options", async () => {
  const file = `require("node:test")("runs", () => { if (!globalThis.ready || process.env.A !== "b c") throw new Error(); });`;
  const { run, narrowed } = await project({
    "package.json": scripts({ test: "npm run unit", unit: "A='b c' node --require ./setup.js --test test/*.js" }),
    "setup.js": "globalThis.ready = true;",
    "test/a.js": file,
    "test/b.js": file,
  });
  const command = await narrowed({ command: "npm test", runners: ["node:test"] }, ["test/b.js"]);
  expect(statuses(await run(command))).toEqual({ "test/b.js::runs": "passed" });
});

test.each([
  ["go test -race ./...", "go test ./a -run '^(TestÉté|Example)$' -race"],
  ["go test -run Unit ./...", "go test -run Unit ./a"],
])("`%s` is narrowed to a file's own cases, unless it chooses cases itself", async (command, expected) => {
  const file = "func TestÉté(t *testing.T) {}\nfunc (s *Suite) TestMethod() {}\nfunc Example() {}\n";
  const tree = sourcesOf({ "go.mod": "", "a/a_test.go": file });
  const selection = await selectTests({ command, runners: ["go"] }, ["a/a_test.go"], tree, { onlyOwnCases: true });
  expect(selection?.command).toBe(expected);
});
