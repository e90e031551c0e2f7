import { describe, expect, test } from "vitest";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { needs } from "../../support/needs.js";
import { failureOf, loadFailureOf, project, RUNNERS, statuses } from "./project.js";

const NEW = `${RUNNERS}/python-new/bin`;
const OLD = `${RUNNERS}/python-old/bin`;
const PYRIGHT = `${RUNNERS}/js/node_modules/.bin/pyright`;
const CART = "def total(items):\n    return len(items)\n";
const FILES = {
  "src/cart.py": CART,
  "tests/test_broken.py": "from cart import discount\n",
  "tests/test_cart.py": `
import os, subprocess, sys, pytest, cart

@pytest.fixture
def leaky():
    yield
    raise RuntimeError("leak")

def test_asserts(): assert "No module named x" == 2
def test_raises(): cart.total(None)
def test_slips(): len(None)
def test_argument(): cart.total([], tax=1)
def test_fixture(absent): pass
def test_teardown(leaky): pass
@pytest.mark.xfail
def test_known(): assert False
@pytest.mark.skip
def test_skipped(): pass
class TestCart:
    @pytest.mark.parametrize("path", ["a::b", __file__])
    def test_each(self, path): pass
def test_inner():
    assert "/python" not in os.environ.get("PYTHONPATH", "")
    assert subprocess.call([sys.executable, "-m", "pytest", "-x", "inner/check.py"]) == 1
    assert pytest.main(["inner/check.py"]) == 1
`,
  "inner/check.py": "def test_not_ours(): assert False\n",
};
const RESULTS = Object.fromEntries(
  Object.entries({
    failed: ["test_asserts", "test_raises", "test_slips", "test_argument", "test_fixture", "test_teardown"],
    skipped: ["test_known", "test_skipped"],
    passed: ["TestCart::test_each[a::b]", "TestCart::test_each[tests/test_cart.py]", "test_inner"],
  }).flatMap(([status, names]) => names.map((name) => [`tests/test_cart.py::${name}`, status])),
);

describe("pytest", () => {
  needs("pytest, old and new (.ci/install/runners.sh)", `test -x ${NEW}/mypy -a -x ${OLD}/pytest -a -x ${PYRIGHT}`);

  test.each([
    ["from PATH", `export PATH=${NEW}:$PATH; PYTHONPATH=src pytest -x -q --tb=no`],
    ["4.6 on Python 3.7", `PYTHONPATH=src ${OLD}/python -m pytest -x`],
    ["with xdist", `PYTHONPATH=src ${NEW}/python -m pytest -x -n 1 tests`],
  ])("%s runs every case and tells the issue's failures from the test's own", async (_name, command) => {
    const result = await (await project(FILES)).run(command);
    expect(statuses(result)).toEqual(RESULTS);
    expect(result.runners).toEqual(["pytest"]);
    const counts = (name: string, issue = "The sum is wrong") =>
      unrelatedReason(failureOf(result, name), issue) === null;
    expect(["asserts", "slips", "argument", "fixture"].filter((name) => counts(name))).toEqual(["asserts"]);
    expect(counts("raises")).toBe(true);
    expect(counts("slips", "I get a TypeError")).toBe(true);
    expect(counts("argument", "total() should take `tax`")).toBe(true);
    const broken = loadFailureOf(result, "tests/test_broken.py");
    expect(unrelatedReason(broken, "Add cart.discount")).toBeNull();
    expect(unrelatedReason(broken, "I get an ImportError")).toContain("`discount` is missing");
  });

  test("a narrowed command keeps the suite's options and ids", async () => {
    const { run, narrowed } = await project({
      "pkg/tests/test_a.py": "def test_a(): pass",
      "pkg/tests/test_b.py": "?",
    });
    const suite = { command: `cd pkg && ${NEW}/pytest -k test_a tests 2>&1 | tail`, runners: ["pytest"] };
    const result = await run(await narrowed(suite, ["pkg/tests/test_a.py"]));
    expect(result).toMatchObject({ cases: [{ id: "pkg/tests/test_a.py::test_a", status: "passed" }], loadErrors: [] });
  });

  test("os._exit(0) passes nothing, and a snapshot is not written", async () => {
    const { run, sandbox } = await project({
      "test_a.py": "def test_snapshot(snapshot): assert 1 == snapshot",
      "test_b.py": "import os\ndef test_first(): pass\ndef test_exits(): os._exit(0)\ndef test_last(): pass",
    });
    expect(statuses(await run(`${NEW}/pytest --snapshot-update test_a.py; ${NEW}/pytest test_b.py`))).toEqual({
      "test_a.py::test_snapshot": "failed",
      "test_b.py::test_first": "passed",
      "test_b.py::test_exits": "failed",
    });
    expect(await sandbox.readFile("__snapshots__/test_a.ambr")).toBeNull();
  });

  test("a broken conftest.py is a load error, and no tests at all is a runner without cases", async () => {
    const { run } = await project({ "a/conftest.py": "import absent", "b/readme": "" });
    expect(loadFailureOf(await run(`${NEW}/pytest a`), "a/conftest.py").message).toContain("No module named 'absent'");
    expect(await run(`${NEW}/pytest b`)).toMatchObject({ runners: ["pytest"], cases: [], loadErrors: [], exitCode: 5 });
  });

  test.each([
    ["mypy", `${NEW}/mypy .`],
    ["pyright", PYRIGHT],
  ])("%s gives a case for each test file", async (checker, command) => {
    const { run } = await project({ "cart.py": CART, "test_good.py": "a: int = 1\n", "test_bad.py": 'a: int = ""\n' });
    const result = await run(command);
    expect(statuses(result)).toEqual({ [`${checker}::test_good.py`]: "passed", [`${checker}::test_bad.py`]: "failed" });
    expect(result.output.split("\n").length).toBeLessThan(9);
    expect(unrelatedReason(failureOf(result, "test_bad.py"), "The type is wrong")).toBeNull();
  });
});

describe("unittest", () => {
  needs("Python", "python3 --version");
  const files = {
    "cart.py": CART,
    Makefile: "test:\n\tPYTHONPATH=. python3 -m unittest discover -f -s tests",
    "tests/test_broken.py": "import absent",
    "tests/test_cart.py": `
import unittest, cart
class Cart(unittest.TestCase):
    def test_asserts(self): self.assertEqual(1, 2)
    def test_raises(self): cart.total(None)
    def test_passes(self): unittest.TextTestRunner().run(unittest.FunctionTestCase(print))
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n): self.assertEqual(n, 2)
    @unittest.expectedFailure
    def test_known(self): self.fail()
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_any(self): pass
if __name__ == "__main__": unittest.main()
`,
  };

  test("discovery through make, one module and a script all give the same results", async () => {
    const { run, narrowed } = await project(files);
    const whole = await run("make test");
    expect(statuses(whole)).toEqual({
      "tests/test_cart.py::Cart::test_asserts": "failed",
      "tests/test_cart.py::Cart::test_raises": "failed",
      "tests/test_cart.py::Cart::test_passes": "passed",
      "tests/test_cart.py::Cart::test_parts": "failed",
      "tests/test_cart.py::Cart::test_known": "skipped",
      "tests/test_cart.py::Unready::test_any": "failed",
    });
    expect(unrelatedReason(loadFailureOf(whole, "tests/test_broken.py"), "Wrong sum")).toContain("`absent`");
    const counts = (name: string) => unrelatedReason(failureOf(whole, name), "Wrong sum") === null;
    expect(["asserts", "raises", "any"].map(counts)).toEqual([true, true, false]);

    const suite = { command: "python3 -m unittest discover -s tests", runners: whole.runners };
    expect(statuses(await run(await narrowed(suite, ["tests/test_cart.py"])))).toEqual(statuses(whole));
    expect(statuses(await run("PYTHONPATH=. python3 tests/test_cart.py"))).toEqual(statuses(whole));
  });
});

describe("under a threshold of coverage", () => {
  needs("coverage.py (.ci/install/runners.sh)", `test -x ${NEW}/coverage`);

  test("the probes do not count", async () => {
    const { run } = await project({ "test_a.py": "def test_a(): pass\n" });
    const result = await run(`${NEW}/coverage run -m pytest && ${NEW}/coverage report --fail-under 100`);
    expect(result).toMatchObject({ exitCode: 0, cases: [{ status: "passed" }] });
    expect(result.output).not.toContain("fix_me");
  });
});
