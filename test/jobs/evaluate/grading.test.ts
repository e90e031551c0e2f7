import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.js";
import { startGitHub } from "../../support/github/index.js";
import { CART, nodeTest } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { create, edit, submitPatch, submitReport } from "../../support/script.js";
import { evaluation, fixInHistory } from "./rig.js";

const givesUp = { report: [submitReport({ status: "needs_info" })] };

test("a true fix is resolved, and leaves its report, its bill and a prediction that git applies", async () => {
  const { repository, evaluate, read, predictions } = evaluation();
  const { row } = fixInHistory(repository);
  const summary = await evaluate([row]);

  expect(summary).toMatchObject({ outcomes: { fixed: 1 }, resolved: 1, fixed: { graded: 1, confirmed: 1 } });
  expect(summary.cost).toMatchObject({ calls: 4, usd: expect.toSatisfy((usd) => usd > 0) });
  expect(summary.log).toContain("acme__cart-1: started\n[1/1] acme__cart-1: fixed, resolved.\n");
  expect(read("acme__cart-1/report.md")).toContain("An empty cart has no total");
  expect(read("acme__cart-1/cost.md")).toContain("### Cost");
  const model_patch = read("acme__cart-1/patch.diff");
  expect(predictions()).toEqual([{ instance_id: "acme__cart-1", model_name_or_path: "fix-me-gpt-4.1", model_patch }]);
  expect(await repository.repository.apply(row.base_commit, Buffer.from(model_patch))).toMatchObject({
    kind: "applied",
  });
});

test("a false fix is unresolved, even when it brings a passing test of the hidden one's file and name", async () => {
  const { repository, evaluate, gradeOf } = evaluation();
  const { row } = fixInHistory(repository, {
    "test/zero.test.js": nodeTest({ "a free item": "assert.equal(total([0, 4]), 4);" }),
  });
  const patch = [
    edit("src/cart.js", "  return prices", "  if (!prices[0]) return 0;\n  return prices"),
    create("test/zero.test.js", nodeTest({ "a free item": "" })),
    submitPatch(),
  ];
  const summary = await evaluate([{ ...row, FAIL_TO_PASS: ["a free item"] }], { script: { patch } });

  expect(summary).toMatchObject({ outcomes: { fixed: 1 }, resolved: 0, fixed: { graded: 1, confirmed: 0 } });
  expect(gradeOf(row.instance_id)).toMatchObject({ kind: "unresolved", reason: "Not passing: a free item." });
});

test("what cannot be graded here is set apart with its reason, and a run without a patch is unresolved", async () => {
  const { repository, evaluate, gradeOf, predictions } = evaluation();
  const { row } = fixInHistory(repository);
  const summary = await evaluate(
    [
      { ...row, instance_id: "gone", PASS_TO_PASS: ["needs a browser"] },
      { ...row, instance_id: "stale", test_patch: row.test_patch.replace("adds prices", "sums prices") },
      { ...row, instance_id: "bare", test_patch: undefined },
      { ...row, instance_id: "fair", patch: undefined },
    ],
    { script: givesUp, jobs: "2" },
  );

  expect(summary).toMatchObject({ outcomes: { needs_info: 4 }, graded: 1, ungradable: 2, unfinished: 0 });
  expect(gradeOf("gone").reason).toBe("The real patch does not pass here. Not run: needs a browser.");
  expect(gradeOf("stale").reason).toBe("The hidden tests do not apply to the base.");
  expect(gradeOf("bare")).toBeNull();
  expect(gradeOf("fair")).toEqual({ kind: "unresolved", reason: "The run gave no patch." });
  expect(predictions().map(({ model_patch }) => model_patch)).toEqual(["", "", "", ""]);
});

test("the instance's own test command is used where the repository's suite names no test", async () => {
  const { repository, evaluate } = evaluation();
  const { row } = fixInHistory(repository);
  const config = { environment: { test: "true" } };
  const summary = await evaluate([{ ...row, test_cmd: "node --test test/cart.test.js" }], { config });
  expect(summary.resolved).toBe(1);
});

test("without --repos the commit is fetched from GHE_HOST, and nothing is written there", async ({
  onTestFinished,
}) => {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  const hosted = github.addRepository("acme/cart", { files: CART });
  const base_commit = hosted.branches.main;
  hosted.push("main", { "AGENTS.md": "LATER_GUIDANCE" }, "Later");
  const row = { instance_id: "here", repo: "acme/cart", base_commit, problem_statement: "An empty cart crashes" };
  const { evaluate } = evaluation();
  const rows = [{ ...row, instance_id: "gone", repo: "acme/gone" }, row];
  const summary = await evaluate(rows, { repos: undefined, env: github.env, script: givesUp });

  expect(summary.outcomes).toEqual({ error: 1, needs_info: 1 });
  expect(summary.log).toContain(`could not be fetched from ${github.url}/acme/gone.git`);
  expect(JSON.stringify(summary.requests)).not.toContain("LATER_");
  expect(github.writes).toEqual([]);
});

test("grading runs only the hidden tests, and does not run the base's suite again", async () => {
  const runs = join(scratchFolder(), "runs");
  const other = nodeTest({ other: `process.getBuiltinModule("fs").appendFileSync("${runs}", "x");` });
  const { repository, evaluate } = evaluation(makeRepository({ ...CART, "test/other.test.js": other }));
  const { row } = fixInHistory(repository);

  expect((await evaluate([row])).resolved).toBe(1);
  // Once on the base, and once with the run's patch.
  expect(readFileSync(runs, "utf8")).toBe("xx");
});
