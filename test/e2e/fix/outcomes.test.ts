import { describe, expect, test } from "vitest";
import { runFix } from "../../support/run.js";
import { CART, EMPTY_CART_TEST, mendCart, nodeTest, submitCartReport } from "../../support/samples.js";
import { bash, create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

describe("a run ends", () => {
  test("fixed, with the report, the patch, the proof and the bill", async () => {
    const run = await runFix();
    expect(run.outcome).toBe("fixed");
    expect(run.changed).toEqual(["src/cart.js", "test/empty.test.js"]);
    expect(run.report).toContain("**Root cause.** `reduce` has no initial value.");
    expect(run.report).toMatch(/an empty cart costs nothing` \| ❌ fails \| ✅ passes/);
    expect(run.report).toContain("| Existing tests | ✅ 2 pass | ✅ 2 pass |");
    expect(run.report).toContain("node --test test/empty.test.js");
    expect(run.spend.calls).toBe(4);
    expect(run.cost).toMatch(/\| reporter \| `gpt-4.1` \| 2 \|/);
    expect(run.cost).toMatch(/\$2\.00 \| `budget.usd_per_issue`/);
    expect(run.repository.git("status", "--porcelain")).toBe("");
  });

  test("unverified, when nothing can be tested", async () => {
    const run = await runFix({
      files: { ...CART, "README.md": "Teh cart.\n" },
      script: {
        report: [submitReport({ status: "untestable" })],
        patch: [edit("README.md", "Teh", "The"), submitPatch()],
      },
    });
    expect(run.outcome).toBe("unverified");
    expect(run.changed).toEqual(["README.md"]);
    expect(run.report).toContain("No test was seen failing");
  });

  test("unverified, when the suite gives only an exit status", async () => {
    const run = await runFix({ config: { environment: { test: "node -e 'import(\"./src/cart.js\")'" } } });
    expect(run.outcome).toBe("unverified");
    expect(run.report).toContain("gives only an exit status");
  });

  test("unverified, with the failed step, when dependencies cannot be installed and the model claims success", async () => {
    const manifest = { type: "module", scripts: { test: "jest" }, dependencies: { missing: "file:./nowhere.tgz" } };
    const run = await runFix({
      files: { ...CART, "package.json": JSON.stringify(manifest) },
      script: {
        report: [create("test/empty.test.js", `import "missing";\n${EMPTY_CART_TEST}`), submitCartReport],
        patch: [mendCart, submitPatch("All tests pass.")],
      },
    });
    expect(run.outcome).toBe("unverified");
    expect(run.report).toMatch(/Not verified[\s\S]*Set-up failed at[\s\S]*nowhere\.tgz/);
  });

  test("not_reproduced, without paying for a fixer, when the reporter's test passes", async () => {
    const passing = nodeTest({ "adds up": "assert.equal(total([1]), 1);" });
    const run = await runFix({ script: { report: [create("test/empty.test.js", passing), submitCartReport] } });
    expect(run.outcome).toBe("not_reproduced");
    expect(textOf(run.requests[2])).toContain("None of its cases fails");
    expect(run.requestsOf("patch")).toHaveLength(0);
    expect(run.patch).toBeNull();
  });

  test("needs_info, with the question", async () => {
    const run = await runFix({
      script: { report: [submitReport({ status: "needs_info", summary: "Which version do you use?" })] },
    });
    expect(run.outcome).toBe("needs_info");
    expect(run.report).toContain("Which version do you use?");
  });

  test("not_fixed, with the report, the reproduction and what was tried", async () => {
    const run = await runFix({
      script: { patch: [edit("src/cart.js", "sum + price", "price + sum"), submitPatch("All tests pass now.")] },
    });
    expect(run.outcome).toBe("not_fixed");
    expect(run.patch).toBeNull();
    expect(run.report).toMatch(/could not fix[\s\S]*What it found[\s\S]*What it tried[\s\S]*A test that reproduces it/);
  });

  test("not_fixed, when the fixer changes nothing", async () => {
    const run = await runFix({ script: { patch: [submitPatch()] } });
    expect(run.outcome).toBe("not_fixed");
    expect(run.report).toContain("changes nothing");
  });

  test("cancelled, in the middle of a command, with what was spent", async () => {
    const run = await runFix({
      script: { patch: [bash("sleep 600", 600)] },
      respond({ tools }, lease) {
        if (tools.includes("submit_patch"))
          setTimeout(() => lease.interrupt({ kind: "cancelled", reason: "the label was removed" }), 500);
      },
    });
    expect(run.outcome).toBe("cancelled");
    expect(run.report).toContain("because the label was removed");
    expect(run.spend.usd).toBeGreaterThan(0);
  });

  test("in error, with its output and nothing spent, when configured set-up fails", async () => {
    const run = await runFix({ config: { environment: { setup: "echo no such package >&2; exit 3" } } });
    expect(run.outcome).toBe("error");
    expect(run.report).toMatch(/while setting up the environment[\s\S]*no such package/);
    expect(run.requests).toHaveLength(0);
  });
});
