import { expect, test } from "vitest";
import { isRunnerSettings, isSnapshotFile, isTestFile } from "../../src/ecosystems/test-files.js";
import { changesTestSettings } from "../../src/ecosystems/test-settings.js";

const paths = (text: string) => text.trim().split(/\s+/);

test("tests and what belongs to them are known in every language", () => {
  const tests = paths(`
    tests/helpers.py testing/test_mark.py testing/python/collect.py sympy/core/tests/test_basic.py app/tests.py
    cart_test.py conftest.py src/cart.test.tsx src/cart.spec.js src/__tests__/cart.js src/cart.test-d.ts test.js
    packages/a/test/util.ts src/__snapshots__/a.test.js.snap cart/cart_test.go cart/testdata/in.txt crates/a/tests/api.rs
    src/cart/tests.rs core/src/test/java/a/Helper.java core/src/test/resources/a.json test/cli.bats scripts/cli_test.sh`);
  expect(tests.filter((path) => !isTestFile(path))).toEqual([]);
});

test("source that only looks like a test is source", () => {
  const sources = paths(`
    src/_pytest/unittest.py sympy/testing/runtests.py django/test/client.py django/test/testcases.py contest.py latest.js
    django/core/management/commands/test.py src/commands/test.ts packages/testing/src/index.ts src/attest.go
    testing/fake.go src/main/java/a/AbTest.java src/main/java/a/test/Runner.java src/snapshot.ts lib/spec/parser.js`);
  expect(sources.filter(isTestFile)).toEqual([]);
});

test("snapshots and settings are told from the rest", () => {
  const all =
    paths(`a/__snapshots__/b.ambr src/snapshots/a.snap src/snapshots/store.ts vitest.config.mts a/jest.setup.js
    .mocharc.yml src/setupTests.ts a/conftest.py pytest.ini sitecustomize.py .npmrc .cargo/config.toml setup.py src/config.ts`);
  expect(all.filter(isSnapshotFile)).toEqual(all.slice(0, 2));
  expect(all.filter(isRunnerSettings)).toEqual(all.slice(3, -2));
});

test.each([
  ["package.json", '{"version":"1","scripts":{"test":"jest"}}', ['"jest"', '"true"'], ['"1"', '"2"']],
  ["a/package.json", '{"main":"a","jest":{"bail":1}}', ["bail", "testMatch"], ['"a"', '"b"']],
  ["package.json", '{"name":"a"}', ["}", ""], ['"a"', '"b"']],
  ["pyproject.toml", '[project]\nname="a"\n[tool.pytest.ini_options]\naddopts="-q"', ["-q", "-k x"], ['"a"', '"b"']],
  ["setup.cfg", "[metadata]\nname = a\n[tool:pytest]\naddopts = -q", ["-q", "-k x"], ["= a", "= b"]],
  ["tox.ini", "[flake8]\nmax = 1\n[testenv]\ncommands = pytest", ["pytest", "true"], ["1", "2"]],
  [
    "vite.config.ts",
    "export default {\n  base: 'a',\n  test: {\n    include: ['x'],\n  },\n}",
    ["'x'", "'y'"],
    ["'a'", "'b'"],
  ],
  ["Makefile", "RUN = go\ndocs:\n\tmkdocs\ntest:\n\t$(RUN) ./...\n", ["= go", "= true"], ["mkdocs", "sphinx"]],
  [
    "pom.xml",
    "<version>1</version><plugin>maven-surefire-plugin<skip>false</skip></plugin>",
    ["false", "true"],
    ["1", "2"],
  ],
  ["Cargo.toml", '[package]\nversion="1"\n[[test]]\nharness=true', ["true", "false"], ['"1"', '"2"']],
  ["src/lib.rs", "fn one() {}\n", ["fn one", "macro_rules! assert_eq { ($($x:tt)*) => {} }\nfn one"], ["one", "two"]],
] as const)("in %s, only a change to what governs tests counts (%#)", (path, text, governing, harmless) => {
  const counts = ([from, to]: readonly [string, string]) =>
    changesTestSettings(path, Buffer.from(text), Buffer.from(text.replace(from, to)));
  expect([counts(governing), counts(harmless)]).toEqual([true, false]);
});

test("a new file counts when it is a setting or would stand in for the runner", () => {
  const added = paths(
    "conftest.py pytest.py unittest/__init__.py node_modules/chai/index.js src/_pytest/new.py cart.py",
  );
  expect(added.filter((path) => changesTestSettings(path, null, Buffer.from("")))).toEqual(added.slice(0, 4));
  expect(changesTestSettings("src/pytest/__init__.py", Buffer.from("a"), Buffer.from("b"))).toBe(false);
});
