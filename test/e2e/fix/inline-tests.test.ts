import { describe, expect, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { bash, call, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const QUIET = { ".github/fix-me.yml": "evidence:\n  minutes: 0\n" };

describe("with Cargo", () => {
  needs("Rust", "cargo --version");
  const CRATE = {
    "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
  };
  const one = "    #[test]\n    fn one() {\n        assert_eq!(super::total(&[5]), 5);\n    }\n";
  const empty = "    #[test]\n    fn empty() {\n        assert_eq!(super::total(&[]), 0);\n    }\n";
  const source = (body: string, tests: string) =>
    `pub fn total(prices: &[u32]) -> u32 {\n    ${body}\n}\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
  const files = { ...CRATE, ...QUIET, "src/lib.rs": source("prices[0]", one) };

  test("a test module is taken without the reporter's fix, and stays frozen while the fixer edits its file", async () => {
    const run = await runFix({
      files,
      script: {
        report: [
          edit("src/lib.rs", one, one + empty),
          edit("src/lib.rs", "prices[0]", "5 * prices.len() as u32"),
          submitReport({ reproduction: { files: ["src/lib.rs"], command: "cargo test --offline --lib empty" } }),
        ],
        patch: [
          bash("sed -i 's/prices\\[0\\]/prices.iter().sum()/; s/assert_eq!(super::total(&\\[\\]), 0);//' src/lib.rs"),
          submitPatch(),
        ],
      },
    });
    expect(run.outcome, run.report).toBe("fixed");
    expect(run.report).toContain("src/lib.rs::tests::empty");
    expect(run.diff.toString()).toContain("+    prices.iter().sum()");
    expect(run.diff.toString()).toContain("+        assert_eq!(super::total(&[]), 0);");
    expect(run.report).toMatch(/reproduction is frozen.*src\/lib\.rs/);
  });

  test("verify splits a change to one file into its tests and its fix", async () => {
    const repository = makeRepository(files);
    repository.commit({ "src/lib.rs": source("prices.iter().sum()", one + empty) });
    const { stdout } = await runCli(["verify", repository.dir, "--base", "HEAD~1", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: "proved",
      evidence: { now_passing: ["src/lib.rs::tests::empty"] },
    });
  });
});

describe("with pytest", () => {
  needs("pytest", "python3 -m pytest --version");

  test("a doctest is the reproduction, and bending it is no fix", async () => {
    const run = await runFix({
      files: {
        ...QUIET,
        "cart.py":
          'def total(prices):\n    """Sums.\n\n    >>> total([5])\n    5\n    """\n    return sum(prices) or None\n',
        "test_cart.py": "from cart import total\n\ndef test_two():\n    assert total([1, 2]) == 3\n",
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
      },
      script: {
        report: [
          edit("cart.py", "    5\n", "    5\n    >>> total([])\n    0\n"),
          submitReport({ reproduction: { files: ["cart.py"], command: "python3 -m pytest cart.py" } }),
        ],
        patch: [
          edit("cart.py", "total([])\n", "total([]) or 0\n"),
          submitPatch(),
          bash("sed -i 's/ or 0//; s/ or None//; s/Sums/Sums, from zero/' cart.py"),
          submitPatch(),
        ],
      },
    });
    expect(run.outcome, run.report).toBe("fixed");
    expect(run.diff.toString()).toMatch(
      /\+ {4}"""Sums, from zero.*\+ {4}>>> total\(\[\]\)\n.*\+ {4}return sum\(prices\)\n/s,
    );
  });

  test("a dispute and a challenge change the doctests, and never undo the fix beside them", async () => {
    const reproduction = { files: ["cart.py"], command: "python3 -m pytest cart.py" };
    const run = await runFix({
      files: {
        "cart.py":
          'def total(prices):\n    """Sums."""\n    return sum(prices) or None\n\n\ndef refund(price):\n    return total([-price])\n',
        "test_cart.py": "from cart import total\n\ndef test_two():\n    assert total([1, 2]) == 3\n",
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
      },
      config: { challenge: { rounds: 1 } },
      script: {
        report: [edit("cart.py", "Sums.", "Sums.\n\n    >>> total([])\n    1\n    "), submitReport({ reproduction })],
        patch: (request) =>
          textOf(request).includes("A challenge wrote")
            ? [edit("cart.py", "max(0, sum(prices))", "sum(prices)"), submitPatch()]
            : [
                edit("cart.py", "sum(prices) or None", "max(0, sum(prices))"),
                call("dispute", { evidence: "The issue says 0." }),
                submitPatch(),
              ],
        ruling: [
          edit("cart.py", "    1\n", "    0\n"),
          call("submit_ruling", { decision: "revise", reason: "It does." }),
        ],
        challenge: [
          edit("cart.py", "def refund(price):\n", 'def refund(price):\n    """\n    >>> refund(2)\n    -2\n    """\n'),
          call("submit_challenge", { status: "found", summary: "Refunds vanish.", reproduction }),
        ],
      },
    });
    expect(run.outcome, run.report).toBe("fixed");
    expect(run.diff.toString()).toMatch(
      /total\(\[\]\)\n\+ {4}0\n.*\+ {4}return sum\(prices\)\n.*\+ {4}>>> refund\(2\)/s,
    );
    expect(run.report).toMatch(/broke an earlier version of the patch with `.*cart\.refund`/);
  });
});
