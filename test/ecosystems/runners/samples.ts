import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { NODE_MODULES, RUNNERS } from "./project.js";

/**
 * A tiny suite for a real runner. In `file`, a test called `fails` comes first and fails with the words "wrong sum",
 * `passes` passes, and `skipped` is skipped. `command` asks to stop at the first failure, where the runner can.
 */
export interface Sample {
  /** A shell command that succeeds when the runner is installed. */
  needs: string;
  files: Record<string, string>;
  command: string;
  /** Null for a runner that names no files. */
  file: string | null;
  /** Another test file, which narrowing must leave out. */
  other?: Record<string, string>;
  /** A text for `file` that does not load or compile, for want of something called `discount`. */
  unloadable?: string;
  /** A text for `file` whose test ends the process as if all were well. */
  exits?: string;
  /** The runner does not name the tests that it skips. */
  hidesSkipped?: true;
}

const OTHERS = `${RUNNERS}/js-others/node_modules`;
const FAIL = 'require("node:assert").fail("wrong sum")';

function script(modules: string, command: string, header: string, file = "test/cart.test.js"): Sample {
  const end = header.includes("uvu") ? "test.run();" : "";
  const source = (tests: string) => `${header}\n${tests}\n${end}`;
  const body = (code: string) =>
    `async (${header.includes("ava") ? "t" : ""}) => { ${code}; ${header.includes("ava") ? "t.pass()" : ""} }`;
  const skip = header.includes('"tap"')
    ? 'test("skipped", { skip: true }, () => {});'
    : 'test.skip("skipped", () => {});';
  return {
    needs: `test -d ${modules}`,
    files: {
      "package.json": "{}",
      [file]: source(`test("fails", ${body(FAIL)}); test("passes", ${body("")}); ${skip}`),
    },
    command: `ln -sfn ${modules} node_modules; ${command}`,
    file,
    other: { "test/other.test.js": source(`test("other", ${body("")});`) },
    unloadable: source('require("./discount");'),
  };
}

const JAVA = "src/test/java/shop/CartTest.java";
const java = (name: string, body: string) => `package shop; import org.junit.jupiter.api.*; class ${name} { ${body} }`;
const JVM = {
  file: JAVA,
  other: { "src/test/java/shop/OtherTest.java": java("OtherTest", "@Test void other() {}") },
};
const CART_TEST = java(
  "CartTest",
  '@Test void fails() { Assertions.fail("wrong sum"); } @Test void passes() {} @Test @Disabled void skipped() {}',
);
const RUST = {
  files: {
    "Cargo.toml": '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"',
    "tests/cart.rs":
      '#[test] fn fails() { panic!("wrong sum") } #[test] fn passes() {} #[test] #[ignore] fn skipped() {}',
  },
  file: "tests/cart.rs",
  other: { "tests/other.rs": "#[test] fn other() {}" },
  unloadable: "#[test] fn new() { discount() }",
};
const python = (command: string): Sample => ({
  needs: "python3 -m pytest --version",
  files: {
    "test_cart.py": `import unittest
class Cart(unittest.TestCase):
    def test_fails(self): self.fail("wrong sum")
    def test_passes(self): pass
    def test_skipped(self): self.skipTest("later")`,
  },
  command,
  file: "test_cart.py",
  other: { "test_other.py": "import unittest\nclass Other(unittest.TestCase):\n    def test_other(self): pass" },
  unloadable: "import discount",
});
const minitest = (tests: string) => `require "minitest/autorun"\ndescribe "Cart" do\n${tests}\nend`;

export const SAMPLES: Record<string, () => Sample> = {
  pytest: () => python("python3 -m pytest -x"),
  unittest: () => python("python3 -m unittest -f"),
  vitest: () => script(NODE_MODULES, "node_modules/.bin/vitest run --globals --bail 1", ""),
  jest: () => script(NODE_MODULES, "node_modules/.bin/jest -i --bail", ""),
  mocha: () => script(NODE_MODULES, "node_modules/.bin/mocha --bail", "const test = it;"),
  "node:test": () => script(NODE_MODULES, "node --test", 'const { test } = require("node:test");'),
  ava: () => ({
    ...script(OTHERS, "node_modules/.bin/ava --serial --fail-fast", 'const test = require("ava");'),
    exits: 'require("ava")("exits", () => process.exit(0));',
  }),
  uvu: () => ({
    ...script(OTHERS, "node_modules/.bin/uvu test --bail", 'const { test } = require("uvu");'),
    exits: 'const { test } = require("uvu"); test("exits", () => process.exit(0)); test.run();',
    hidesSkipped: true,
  }),
  "node-tap": () =>
    script(OTHERS, "node_modules/.bin/tap --bail --no-coverage -R dot", 'const { test } = require("tap");'),
  bun: () => ({
    ...script(OTHERS, `${RUNNERS}/bun/bin/bun test --bail`, 'import { test } from "bun:test";'),
    needs: `test -x ${RUNNERS}/bun/bin/bun`,
    exits: 'import { test } from "bun:test"; test("exits", () => process.exit(0));',
  }),
  go: () => ({
    needs: "go version",
    files: {
      "go.mod": "module example.test/shop\ngo 1.20\n",
      "cart/cart_test.go": `package cart
import "testing"
func TestFails(t *testing.T) { t.Error("wrong sum") }
func TestPasses(t *testing.T) {}
func TestSkipped(t *testing.T) { t.Skip() }`,
    },
    // This machine's cache spares compiling the standard library.
    get command() {
      return `GOCACHE=${execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim()} go test -vet=off -failfast ./...`;
    },
    file: "cart/cart_test.go",
    other: { "other/other_test.go": 'package other\nimport "testing"\nfunc TestOther(t *testing.T) {}' },
  }),
  cargo: () => ({ ...RUST, needs: "cargo --version", command: "cargo test --offline -q" }),
  nextest: () => ({
    ...RUST,
    needs: `test -x ${RUNNERS}/nextest/bin/cargo-nextest`,
    command: `PATH=${RUNNERS}/nextest/bin:$PATH cargo nextest run --offline -j1 --fail-fast --status-level none`,
  }),
  maven: () => ({
    ...JVM,
    needs: `test -d ${RUNNERS}/maven-project/target/surefire-reports`,
    files: { "pom.xml": readFileSync(new URL("maven-project/pom.xml", import.meta.url), "utf8"), [JAVA]: CART_TEST },
    command: `mvn -o -q -Dmaven.repo.local=${RUNNERS}/maven test`,
  }),
  gradle: () => ({
    ...JVM,
    needs: `test -x ${RUNNERS}/gradle/bin/gradle`,
    files: {
      "build.gradle": `plugins { id 'java' }
        dependencies { testImplementation fileTree('${RUNNERS}/maven/org') { include 'junit/**/*1.10.2.jar', 'junit/**/*5.10.2.jar', 'opentest4j/**/*1.3.0.jar' } }
        test { useJUnitPlatform(); failFast = true }`,
      [JAVA]: CART_TEST,
    },
    command: `${RUNNERS}/gradle/bin/gradle --offline -Dorg.gradle.daemon.idletimeout=20000 test`,
  }),
  minitest: () => ({
    needs: "rake --version",
    files: {
      Rakefile: 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }',
      "test/cart_test.rb": minitest('it("fails") { flunk "wrong sum" }\nit("passes") { pass }\nit("skipped") { skip }'),
    },
    command: "rake test",
    file: "test/cart_test.rb",
    unloadable: minitest("discount"),
    exits: minitest('it("exits") { exit!(0) }'),
  }),
  rspec: () => ({
    needs: "rspec --version",
    files: {
      "spec/cart_spec.rb": `describe("Cart") { it("fails") { expect(1).to eq(2), "wrong sum" }; it("passes") {}; xit("skipped") {} }`,
    },
    command: "rspec --fail-fast",
    file: "spec/cart_spec.rb",
    other: { "spec/other_spec.rb": 'describe("Other") { it("other") {} }' },
    unloadable: 'require "discount"',
    exits: 'describe("Cart") { it("exits") { exit 0 } }',
  }),
  ctest: () => ({
    needs: "ctest --version",
    files: {
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
        project(shop C)
        enable_testing()
        add_executable(fails tests/fails.c)
        add_test(NAME fails COMMAND fails)
        add_test(NAME passes COMMAND true)
        add_test(NAME skipped COMMAND false)
        set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 1)`,
      "tests/fails.c": '#include <stdio.h>\nint main(void) { puts("wrong sum"); return 1; }',
    },
    command: "cmake -S . -B build && cmake --build build && ctest --test-dir build --stop-on-failure",
    file: "tests/fails.c",
    unloadable: "int discount(void);\nint main(void) { return discount(); }",
  }),
  junit: () => ({
    needs: "true",
    files: {
      template: `<testsuite name="s"><testcase name="fails"><failure message="wrong sum"/></testcase>
        <testcase name="passes"/><testcase name="skipped"><skipped/></testcase></testsuite>`,
    },
    command: "cat template > out.xml; false",
    file: null,
  }),
  tap: () => ({
    needs: "true",
    files: { printed: "1..3\nnot ok 1 fails with a wrong sum\nok 2 passes\nok 3 skipped # SKIP\n" },
    command: "cat printed; false",
    file: null,
  }),
};
