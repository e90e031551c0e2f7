import { describe, expect, test } from "vitest";
import type { Files } from "../../support/github/work-tree.js";
import { needs } from "../../support/needs.js";
import { verified } from "./rig.js";

const fees = (limit = 2) =>
  `import pytest, shop\n\n@pytest.mark.parametrize("n", [1, 2])\ndef test_small(n):\n    assert shop.fee() < ${limit}\n\ndef test_named():\n    assert shop.fee\n`;
const BASE = {
  "shop.py": "def fee():\n    return 1\n",
  "extra/test_fees.py": fees(),
  "pytest.ini": "[pytest]\ntestpaths = extra tests\n",
  "extra/test_other.py": "def test_other():\n    assert True\n",
};
const FIX = {
  "shop.py": "def fee():\n    return 0\n",
  "tests/test_free.py": "import shop\n\ndef test_free():\n    assert shop.fee() == 0\n",
  "extra/test_fees.py": null,
};
const MOVED = { "extra/test_moved.py": fees() };
const WHOLE = "python3 -m pytest";
const BY_NAME = "python3 -m pytest -q extra/test_fees.py extra/test_other.py";
const PROVED = /^proved \[tests\/test_free.py::test_free\] $/;

describe("a change that moves a test file", () => {
  needs("Python with pytest", "python3 -c 'import pytest'");

  const said = (change: Files, command = WHOLE, { quickSeconds = 200, base = {} } = {}) =>
    verified(
      { ...BASE, ...base },
      { ...FIX, ...change },
      { settings: { setup: [], test: command }, time: { quickSeconds } },
    );

  describe.for([
    ["quick", 200],
    ["slow", 0.001],
  ] as const)("in a %s suite", ([, quickSeconds]) => {
    test.for<[string, Files, RegExp]>([
      ["loses no test", MOVED, PROVED],
      ["may not loosen one on the way", { "extra/test_moved.py": fees(9) }, /^unproved .*test_small/],
      ["may not skip it", { "extra/test_moved.py": `${fees()}pytestmark = pytest.mark.skip\n` }, /removes or skips 3/],
      ["may not put it out of the suite's reach", { "old/test_fees.py": fees() }, /removes or skips 3/],
    ])("%s", async ([, change, expected]) => {
      expect(await said(change, WHOLE, { quickSeconds })).toMatch(expected);
    });

    test("is not blamed for a test in it that failed before", async () => {
      const text = `${fees()}\ndef test_online():\n    assert False\n`;
      const base = { "extra/test_fees.py": text };
      expect(await said({ "extra/test_moved.py": text }, WHOLE, { quickSeconds, base })).toMatch(PROVED);
    });
  });

  test.for<[string, Files, RegExp]>([
    ["follows it", { "pkg/extra/test_fees.py": fees(), "ci.sh": "pytest pkg/extra/test_fees.py" }, PROVED],
    ["runs the other files if it is removed", {}, /^unproved .*removes or skips 3/],
    [
      "fails while CI names the old path",
      { ...MOVED, "ci.sh": "cd extra && pytest ./test_fees.py" },
      /^broken .*test_other/,
    ],
  ])("a command that names the file %s", async ([, change, expected]) => {
    expect(await said(change, BY_NAME)).toMatch(expected);
  });
});
