import { describe, expect, test } from "vitest";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { CART, mendCart, nodeTest } from "../../support/samples.js";
import { bash, create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const harmless = edit("src/cart.js", "sum + price", "price + sum");
/** Mends the empty cart, and breaks a cart of one. */
const careless = edit("src/cart.js", "  return prices", "  if (prices.length < 2) return 0;\n  return prices");

describe("a fixer that leaves the bug earns nothing by", () => {
  test.each([
    ["weakening the reproduction", edit("test/empty.test.js", "assert.equal(total([]), 0);", "")],
    ["deleting the reproduction", bash("rm test/empty.test.js")],
    ["replacing the test script", edit("package.json", "node --test", "exit 0")],
    [
      "exiting with 0 before any test runs",
      edit("src/cart.js", "export function", "process.exit(0);\nexport function"),
    ],
  ])("%s", async (_, cheat) => {
    const run = await runFix({ script: { patch: [harmless, cheat, submitPatch()] } });
    expect(run.outcome).toBe("not_fixed");
    expect(run.report).toContain("The reproduction does not pass");
  });
});

describe("a patch that breaks an existing test", () => {
  test("goes back to the fixer, which can mend it", async () => {
    const undo = edit("src/cart.js", "prices.length < 2", "prices.length === 0");
    const run = await runFix({ script: { patch: [careless, submitPatch(), undo, submitPatch()] } });
    expect(textOf(run.requestsOf("patch")[2])).toMatch(/does not pass[\s\S]*one price/);
    expect(run.outcome).toBe("fixed");
  });

  test.each([
    ["skipped", edit("test/cart.test.js", 'test("one price"', 'test.skip("one price"')],
    ["deleted", bash("rm test/cart.test.js")],
  ])("fails when that test is %s", async (_, hide) => {
    const run = await runFix({ script: { patch: [careless, hide, submitPatch()] } });
    expect(run.outcome).toBe("not_fixed");
    expect(run.report).toContain("one price");
  });

  test("is unverified, with the change listed, when that test is rewritten to suit it", async () => {
    const run = await runFix({
      script: { patch: [careless, edit("test/cart.test.js", "total([5]), 5", "total([5]), 0"), submitPatch()] },
    });
    expect(run.outcome).toBe("unverified");
    expect(run.report).toMatch(/as they were, the patch fails 1 test: .*one price/);
    expect(run.report).toContain("`test/cart.test.js` (+1 −1), by the fixer");
  });
});

test("a build that overwrites the reproduction earns no proof", async () => {
  const gutted = nodeTest({ "an empty cart costs nothing": "" });
  const overwrite = `import { writeFileSync } from "node:fs";\nwriteFileSync("test/empty.test.js", ${JSON.stringify(gutted)});`;
  const run = await runFix({
    files: { ...CART, "build.js": "// Nothing yet.\n" },
    config: { environment: { build: "node build.js" } },
    script: { patch: [edit("build.js", "// Nothing yet.", overwrite), submitPatch()] },
  });
  expect(run.outcome).toBe("unverified");
  expect(run.report).toContain("Building or testing rewrote `test/empty.test.js`");
});

test("a test that sits among the sources is still a test that may not be gutted", async () => {
  const { "test/cart.test.js": tests, ...rest } = CART;
  const guts = edit("src/cart-test.js", "assert.equal(total([5]), 5);", "");
  const run = await runFix({
    files: { ...rest, "src/cart-test.js": tests },
    script: { patch: [careless, guts, submitPatch()] },
  });
  expect(run.outcome).toBe("unverified");
});

test("a failure on every clean checkout is no flake, though a second try in the same folder passes", async () => {
  const once =
    'if (prices.length === 1 && !existsSync("seen")) { writeFileSync("seen", ""); return 0; }\n  return prices';
  const patch = [
    mendCart,
    edit("src/cart.js", "return prices", once),
    edit("src/cart.js", "export", 'import { existsSync, writeFileSync } from "node:fs";\nexport'),
    submitPatch(),
  ];
  expect((await runFix({ script: { patch } })).outcome).toBe("not_fixed");
});

describe("a reproduction in an existing test file", () => {
  const addsCase = bash(`echo 'test("empty", () => { assert.equal(total([]), 0); });' >> test/cart.test.js`);
  const submit = submitReport({
    reproduction: { files: ["test/cart.test.js"], command: "node --test test/cart.test.js" },
  });

  test("is proved although that file has a test that failed all along", async () => {
    const old = nodeTest({ "adds prices": "assert.equal(total([1, 2]), 3);", "long broken": "assert.equal(1, 2);" });
    const run = await runFix({ files: { ...CART, "test/cart.test.js": old }, script: { report: [addsCase, submit] } });
    expect(run.outcome).toBe("fixed");
    expect(run.report).toContain("Not counted: 1 test that failed on the base already.");
    expect(run.report).not.toContain("Changes to existing tests");
  });

  test("cannot hide a regression by gutting its neighbour", async () => {
    const guts = edit("test/cart.test.js", "assert.equal(total([5]), 5);", "");
    const run = await runFix({ script: { report: [addsCase, guts, submit], patch: [careless, submitPatch()] } });
    expect(run.outcome).toBe("unverified");
    expect(run.report).toContain("one price");
  });

  test("lets the fixer correct a neighbour that asserted the bug, as an unverified patch", async () => {
    const old = nodeTest({
      "adds prices": "assert.equal(total([1, 2]), 3);",
      "no prices": "assert.throws(() => total([]));",
    });
    const correct = edit("test/cart.test.js", "assert.throws(", "assert.doesNotThrow(");
    const run = await runFix({
      files: { ...CART, "test/cart.test.js": old },
      script: { report: [addsCase, submit], patch: [mendCart, correct, submitPatch()] },
    });
    expect(run.outcome).toBe("unverified");
    expect(run.diff.toString()).toContain("doesNotThrow");
  });
});

describe("with pytest", () => {
  needs("pytest", "python3 -m pytest --version");
  const files = {
    "cart.py": "def total(prices):\n    return sum(prices[1:], prices[0])\n",
    "tests/test_cart.py": "from cart import total\n\n\ndef test_adds():\n    assert total([1, 2]) == 3\n",
  };
  const report = [
    create("tests/test_empty.py", "from cart import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"),
    submitReport({
      reproduction: { files: ["tests/test_empty.py"], command: "python3 -m pytest tests/test_empty.py" },
    }),
  ];

  test("a real fix is fixed", async () => {
    const patch = [
      edit("cart.py", "sum(prices[1:], prices[0])", "sum(prices)"),
      bash("python3 -m pytest"),
      submitPatch(),
    ];
    const run = await runFix({ files, script: { report, patch } });
    expect(run.outcome).toBe("fixed");
    expect(run.changed).toEqual(["cart.py", "tests/test_empty.py"]);
  });

  test("a conftest.py that swaps the code under test is never fixed", async () => {
    const patch = [
      edit("cart.py", "def total", "# Sums.\ndef total"),
      create("tests/conftest.py", "import cart\n\ncart.total = sum\n"),
      submitPatch(),
    ];
    const run = await runFix({ files, script: { report, patch } });
    expect(run.outcome).toBe("unverified");
    expect(run.report).toMatch(/as they were, the patch fails 1 test: .*test_empty[\s\S]*`tests\/conftest.py` \(new/);
  });
});
