import { expect, test } from "vitest";
import { refersTo } from "../../src/judge/references.js";
import { testFilesAmong } from "../../src/judge/test-files.js";
import { makeRepository } from "../support/git.js";

const TESTS = {
  "test/cart.test.js": 'import "./helpers.js"; import "../src/commands/test/run.js";',
  "test/helpers.js": "",
  "test/rows.json": "[]",
  "src/cart/test/tax.test.js": 'import "./carts.js";',
  "src/cart/test/carts.js": "",
  "src/views/test/mocks.js": "",
  "src/test/render.js": "",
  "src/cart-test.js": "",
  "src/tests.rs": "",
};
const SOURCES = {
  "src/commands/test/run.js": 'import "./utils.js";',
  "src/commands/test/utils.js": "",
  "src/index.js": 'import "./test/runner"; import rates from "../fixtures/rates.json";',
  "src/test/runner.js": 'import "./queue.js";',
  "src/test/queue.js": "",
  "fixtures/rates.json": "{}",
  "bench/run.js": 'import "../test/helpers.js";',
  "vitest.config.js": '"./test/helpers.js"',
  "shop/cli.py": "from . import ab_test\n",
  "shop/ab_test.py": "",
  "src/lib.rs": "#[cfg(test)]\nmod tests;\n",
};

test("tests and their helpers are told from sources that only look like them", async () => {
  const { repository, head } = makeRepository({ ...TESTS, ...SOURCES });
  const cases = ["src/cart-test.js", "src/lib.rs"].map((file) => ({ id: "a", file }));
  const found = await testFilesAmong({ repository, base: head }, head, Object.keys({ ...TESTS, ...SOURCES }), cases);
  expect([...found]).toEqual(Object.keys(TESTS));
});

test("a patch can add a source to such a folder, and cannot make one of an old helper", async () => {
  const { repository, head, commit } = makeRepository(TESTS);
  const tree = commit({ "src/a.js": 'import "../test/helpers.js"; import "./test/b.js";', "src/test/b.js": "" });
  const found = await testFilesAmong({ repository, base: head }, tree, ["test/helpers.js", "src/test/b.js"], []);
  expect([...found]).toEqual(["test/helpers.js"]);
});

test.each([
  ["src/a.ts", 'import "./debug.js"', "src/debug.ts", true],
  ["src/a.js", 'require("../build")', "build/index.js", true],
  ["src/a.ts", 'import "@/lib/temp"', "src/lib/temp.ts", true],
  ["package.json", '{ "bin": "./debug.js" }', "debug.js", true],
  ["src/a.js", 'import debug from "debug"', "src/debug.js", false],
  ["shop/a.py", "from .util import (\n  x,\n  temp as t,\n)", "shop/util/temp.py", true],
  ["src/shop/a.py", "import shop.temp", "src/shop/temp.py", true],
  ["shop/a.py", "temp = 1", "shop/temp.py", false],
  ["main.go", 'import "example.com/shop/internal/test"', "internal/test/run.go", true],
  ["src/lib.rs", "pub mod temp;", "src/temp.rs", true],
])("in %s, %j refers to %s: %s", (from, text, target, expected) => {
  expect(refersTo(from, text, target)).toBe(expected);
});
