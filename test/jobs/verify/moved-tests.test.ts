import { describe, expect, test } from "vitest";
import type { Files } from "../../support/github/work-tree.js";
import { needs } from "../../support/needs.js";
import { verified } from "./rig.js";

const fees = (limit = 2) =>
  `import pytest, shop\n\n@pytest.mark.parametrize("n", [1, 2])\ndef test_small(n):\n    assert shop.fee() < ${limit}\n\ndef test_named():\n    assert shop.fee\n`;
const BASE = {
  "shop.py": "def fee():\n    return 1\n",
  "extra/test_fees.py": fees(),
  "extra/test_other.py": "def test_other():\n    assert True\n",
};
const FIX = {
  "shop.py": "def fee():\n    return 0\n",
  "tests/test_free.py": "import shop\n\ndef test_free():\n    assert shop.fee() == 0\n",
  "extra/test_fees.py": null,
};
const MOVED = { "extra/test_moved.py": fees() };
const WHOLE = "python3 -m pytest";
const BY_NAME = "python3 -m pytest extra/test_fees.py extra/test_other.py";
const PROVED = /^proved \[tests\/test_free.py::test_free\] $/;

describe("a change that moves a test file", () => {
  needs("Python with pytest", "python3 -c 'import pytest'");

  test.for<[string, string, Files, RegExp]>([
    ["loses no test", WHOLE, MOVED, PROVED],
    ["may not loosen one on the way", WHOLE, { "extra/test_moved.py": fees(9) }, /^unproved .*test_small/],
    [
      "may not put it out of the suite's reach",
      `${WHOLE} --ignore old`,
      { "old/test_fees.py": fees() },
      /removes or skips 3/,
    ],
    ["is followed by a command that names it", BY_NAME, MOVED, PROVED],
    ["or removes it, still runs the files named beside it", BY_NAME, {}, /^unproved .*removes or skips 3/],
    ["is broken while its own CI names the old path", BY_NAME, { ...MOVED, "ci.sh": BY_NAME }, /^broken .*test_other/],
  ])("%s", async ([, command, change, expected]) => {
    expect(await verified(BASE, { ...FIX, ...change }, { settings: { setup: [], test: command } })).toMatch(expected);
  });
});
