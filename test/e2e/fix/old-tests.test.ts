import { describe, expect, test } from "vitest";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { CART, EMPTY_CART_TEST, mendCart, nodeTest, reproducesCart } from "../../support/samples.js";
import { bash, create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const opening = (report: string) => report.slice(0, report.indexOf("## The bug"));

describe("an old test that asserts the bug", () => {
  const old = nodeTest({ "one price": "assert.equal(total([5]), 5);", "no prices": "assert.throws(() => total([]));" });
  const files = { ...CART, "test/cart.test.js": old };
  const rewrite = edit("test/cart.test.js", "assert.throws(() => total([]));", "assert.equal(total([]), 0);");
  const submit = (path: string) =>
    submitReport({ reproduction: { files: ["test/empty.test.js", path], command: "node --test test/empty.test.js" } });
  const reproduces = create("test/empty.test.js", EMPTY_CART_TEST);

  test("joins the reproduction once the reporter rewrites it, though its command leaves it out", async () => {
    const run = await runFix({ files, script: { report: [reproduces, rewrite, submit("test/cart.test.js")] } });
    expect(run.outcome).toBe("fixed");
    expect(opening(run.report)).toMatch(
      /2 tests went from failing.*in the 1 test that[\s\S]*Changed expectations.*no prices/,
    );
  });

  test("is no cover for loosening its neighbour", async () => {
    const loosen = edit("test/cart.test.js", "assert.equal(total([5]), 5);", "assert.ok(total([5]));");
    const run = await runFix({ files, script: { report: [reproduces, rewrite, loosen, submit("test/cart.test.js")] } });
    expect(run.outcome).toBe("unverified");
    expect(opening(run.report)).toMatch(/loosened: `test\/cart.test.js::one price`\./);
  });

  test("can be rewritten through its fixture", async () => {
    const reads = 'assert.throws(() => total([]), new RegExp(readFileSync("test/fixtures/error.txt", "utf8").trim()));';
    const run = await runFix({
      files: {
        ...CART,
        "test/error.test.js": `import { readFileSync } from "node:fs";\n${nodeTest({ "no prices": reads })}`,
        "test/fixtures/error.txt": "Reduce of empty array\n",
      },
      script: {
        report: [
          bash("echo 'The cart is empty' > test/fixtures/error.txt"),
          submitReport({
            reproduction: { files: ["test/fixtures/error.txt"], command: "node --test test/error.test.js" },
          }),
        ],
        patch: [
          edit("src/cart.js", "  return", '  if (!prices.length) throw new Error("The cart is empty");\n  return'),
          submitPatch(),
        ],
      },
    });
    expect(run.outcome).toBe("fixed");
    expect(opening(run.report)).toMatch(/Changed expectations.*error.test.js::no prices/);
  });
});

describe("an old test that makes a case for each row of a table in the source", () => {
  const files = {
    ...CART,
    "src/cart.js": `${CART["src/cart.js"]}export const RATES = { usd: 1, eru: 2 };\n`,
    "test/rates.test.js": `${nodeTest({}, "RATES")}for (const key in RATES) test(key, () => assert.ok(RATES[key]));\n`,
  };
  const withTable = (from: string, to: string) =>
    runFix({
      files,
      script: { report: reproducesCart, patch: [mendCart, edit("src/cart.js", from, to), submitPatch()] },
    });

  test("loses no patch that corrects a key", async () => {
    const run = await withTable("eru", "eur");
    expect(run.outcome).toBe("fixed");
    expect(run.report).not.toMatch(/removes|no longer/);
  });

  test("gives a draft when a row is deleted", async () => {
    const run = await withTable(", eru: 2", "");
    expect(run.outcome).toBe("unverified");
    expect(opening(run.report)).toMatch(/no longer generates 1 test: .*eru/);
  });
});

describe("with pytest", () => {
  needs("pytest", "python3 -m pytest --version");
  const source =
    'def total(prices):\n    """\n    >>> total([5])\n    5\n    """\n    return sum(prices[1:], prices[0])\n';
  const table = `import pytest\nfrom cart import total\n\n\n@pytest.mark.parametrize("prices, cost", [\n    ([1, 2], 3),\n])\ndef test_adds(prices, cost):\n    assert total(prices) == cost\n`;
  const mark = "@pytest.mark.xfail(strict=True)\n";
  const report = [
    edit("tests/test_cart.py", "    ([1, 2], 3),", "    ([], 0),\n    ([1, 2], 3),"),
    submitReport({ reproduction: { files: ["tests/test_cart.py"], command: "python3 -m pytest tests/test_cart.py" } }),
  ];
  const mend = edit("cart.py", "sum(prices[1:], prices[0])", "sum(prices)");

  test("the fixer is told to take off a mark that records the bug, and renumbered cases are not missed", async () => {
    const run = await runFix({
      files: {
        "cart.py": source,
        "tests/test_cart.py": `${table}\n\n${mark}def test_bug():\n    assert total([]) == 0\n`,
      },
      script: { report, patch: [mend, submitPatch(), edit("tests/test_cart.py", mark, ""), submitPatch()] },
    });
    expect(textOf(run.requestsOf("patch")[2])).toMatch(/test_bug`\. Take the mark off/);
    expect(run.outcome).toBe("fixed");
    expect(opening(run.report)).toMatch(/No longer expected to fail.*test_bug/);
    expect(run.report).not.toMatch(/removes or skips|Changed expectations/);
  });

  test("a doctest that the fixer bends to its patch is run as it was", async () => {
    const careless = edit("cart.py", "sum(prices[1:], prices[0])", "sum(prices) if len(prices) > 1 else 0");
    const run = await runFix({
      files: {
        "cart.py": source,
        "tests/test_cart.py": table,
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
      },
      script: { report, patch: [careless, edit("cart.py", "    5\n", "    0\n"), submitPatch()] },
    });
    expect(run.outcome).toBe("unverified");
    expect(opening(run.report)).toMatch(/as they were, the patch fails 1 test: .*cart\.total/);
  });
});

describe("with Cargo", () => {
  needs("Rust", "cargo --version");

  test("a doctest and a unit test that the fixer bends to its patch are run as they were", async () => {
    const source = [
      "/// ```\n/// assert_eq!(cart::total(&[5]), 5);\n/// ```",
      "pub fn total(prices: &[u32]) -> u32 {\n    prices[0]\n}\n",
      "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {\n        assert_eq!(super::total(&[5]), 5);\n    }\n}\n",
    ].join("\n");
    const run = await runFix({
      files: {
        "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": source,
      },
      script: {
        report: [
          create("tests/empty.rs", "#[test]\nfn empty() {\n    assert_eq!(cart::total(&[]), 0);\n}\n"),
          submitReport({ reproduction: { files: ["tests/empty.rs"], command: "cargo test --offline --test empty" } }),
        ],
        patch: [bash("sed -i 's/prices\\[0\\]/prices.len() as u32/; s/), 5);/), 1);/' src/lib.rs"), submitPatch()],
      },
    });
    expect(run.outcome, run.report).toBe("unverified");
    expect(opening(run.report)).toMatch(/as they were, the patch fails 2 tests/);
  });
});
