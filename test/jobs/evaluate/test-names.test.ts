import { expect, test } from "vitest";
import type { TestCase } from "../../../src/core/test-run.js";
import { shortfall } from "../../../src/jobs/evaluate/test-names.js";

const ran = (id: string, status: TestCase["status"] = "passed") => ({ id, file: null, status });
const mustPass = (name: string, ...cases: TestCase[]) => shortfall({ failToPass: [name], passToPass: [] }, cases);

test.each([
  ["tests/test_a.py::TestA::test_b[x y]", "tests/test_a.py::TestA::test_b[x y]"],
  ["tests/test_a.py::test_b[x,", "tests/test_a.py::test_b[x, y]"],
  ["tests/test_a.py::TestA::()::test_b", "tests/test_a.py::TestA::test_b"],
  ["test_b", "shop/tests/test_a.py::test_b"],
  ["test_b (basic.tests.ATests)", "tests/basic/tests.py::ATests::test_b"],
  ["test_b (basic.tests.ATests.test_b)", "tests/basic/tests.py::ATests::test_b"],
  ["TestTotal/empty_cart", "shop/cart::TestTotal/empty_cart"],
  ["cart::tests::total", "src/lib.rs::cart::tests::total"],
  ["cart > adds an item", "test/cart.test.js::cart > adds an item"],
  ["cart adds an item", "test/cart.test.js::cart > adds an item"],
  ["adds an item", "test/cart.test.js::cart > adds an item #2"],
])("the listed name %s is the case %s", (name, id) => {
  expect(mustPass(name, ran(id))).toEqual({ failed: [], missing: [] });
  expect(mustPass(name, ran(id, "failed"))).toEqual({ failed: [name], missing: [] });
});

test.each([
  ["test_b", "test_a.py::test_b_too"],
  ["test_a.py::test_b", "test_c.py::test_b"],
  ["test_a.py::test_b[1", "test_a.py::test_b[12 x]"],
  ["test_b (basic.tests.ATests)", "tests/other/tests.py::ATests::test_b"],
  ["TestTotal", "shop::TestTotal/empty"],
])("the listed name %s is not the case %s", (name, id) => {
  expect(mustPass(name, ran(id)).missing).toEqual([name]);
});

test("a name that fits several cases needs none of them to fail", () => {
  expect(mustPass("a.py::t[x", ran("a.py::t[x 1]", "failed"), ran("a.py::t[x 2]")).failed).toEqual(["a.py::t[x"]);
});

test("a skip is no regression, and no fix either", () => {
  const cases = [ran("a.py::new", "skipped"), ran("a.py::old", "skipped")];
  expect(shortfall({ failToPass: ["new"], passToPass: ["old"] }, cases)).toEqual({ failed: ["new"], missing: [] });
});
