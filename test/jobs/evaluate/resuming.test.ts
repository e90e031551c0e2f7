import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseJournal } from "../../../src/core/journal/file.js";
import type { SeenRequest } from "../../support/provider.js";
import { fixesCart, reproducesCart } from "../../support/samples.js";
import { roleOf, submitReport } from "../../support/script.js";
import { evaluation, fixInHistory } from "./rig.js";

const givesUp = { report: [submitReport({ status: "needs_info" })] };
const isFixer = (request: SeenRequest) => roleOf(request) === "patch";
/** Each call costs a dollar, and reserves far less. */
const dollarEach = {
  env: { LLM_INPUT_PRICE: "1", LLM_OUTPUT_PRICE: "1" },
  script: Object.fromEntries(
    Object.entries({ report: reproducesCart, patch: fixesCart }).map(([role, replies]) => [
      role,
      replies.map((reply) => ({ ...reply, usage: { input: 10_000, output: 990_000 } })),
    ]),
  ),
};

test("after Ctrl-C the files are valid, and going on pays only for the calls that are left", async () => {
  const { repository, evaluate, read, predictions, out } = evaluation();
  const { row } = fixInHistory(repository);
  const stopped = await evaluate([row, { ...row, instance_id: "next" }], {
    respond(request, stop) {
      if (!isFixer(request)) return;
      stop();
      return { silent: true };
    },
  });
  expect(stopped).toMatchObject({ unfinished: 2, outcomes: {}, cost: { calls: 3 } });
  expect(parseJournal("", read("acme__cart-1/journal.jsonl")).filter(({ kind }) => kind === "model")).toHaveLength(2);
  expect(predictions()).toEqual([]);

  appendFileSync(join(out, "acme__cart-1/journal.jsonl"), '{"version":1,"pa');
  const resumed = await evaluate([row], { grade: false });
  expect(resumed.requests.map(roleOf)).toEqual(["patch", "patch"]);
  expect(resumed).toMatchObject({ outcomes: { fixed: 1 }, graded: 0, cost: { calls: 5 } });
  expect(read("acme__cart-1/cost.md")).toMatch(/\*\*Total\*\* \|\s+\| 5 /);

  expect(await evaluate([row])).toMatchObject({ requests: [], resolved: 1, cost: resumed.cost });
  const again = await evaluate([row]);
  expect(again).toMatchObject({ requests: [], resolved: 1 });
  expect(again.log).not.toContain("started");
});

test("an outage and a missing commit stop no other instance, and are tried again", async () => {
  const { repository, evaluate, predictions } = evaluation();
  const row = { ...fixInHistory(repository).row, test_patch: undefined };
  const rows = [
    { ...row, instance_id: "lost", base_commit: "1".repeat(40) },
    { ...row, instance_id: "unlucky", problem_statement: "UNLUCKY" },
    row,
  ];
  const outage = { status: 503, body: { error: { message: "down" } }, headers: { "retry-after": "86400" } };
  const first = await evaluate(rows, {
    script: givesUp,
    respond: ({ body }) => (JSON.stringify(body).includes("UNLUCKY") ? outage : undefined),
  });
  expect(first).toMatchObject({ outcomes: { error: 2, needs_info: 1 }, unfinished: 2 });
  expect(first.log).toMatch(/lost: error\. .* has no commit 1{40}/);
  expect(first.log).toContain("unlucky: error. The model's provider is busy");

  const second = await evaluate(rows, { script: givesUp, only: ["unlucky"], terminal: true });
  expect(second).toMatchObject({ instances: 1, outcomes: { needs_info: 1 } });
  expect(second.log).toMatch(/█+ 1\/1/);
  expect(predictions().map(({ instance_id }) => instance_id)).toEqual(["unlucky", "acme__cart-1"]);
});

test("the day's budget postpones instances, and each goes on where it stopped", async () => {
  const { repository, evaluate } = evaluation();
  const { row } = fixInHistory(repository);
  const budget = (usd_per_day: number) => ({ budget: { usd_per_day, usd_per_issue: 50, tokens: 50_000_000 } });
  const first = await evaluate([row, { ...row, instance_id: "next" }], { ...dollarEach, config: budget(3) });
  expect(first).toMatchObject({ outcomes: { postponed: 2 }, unfinished: 2, cost: { usd: 3 } });
  expect(first.log).toContain("budget.usd_per_day");

  const second = await evaluate([row], { ...dollarEach, config: budget(50) });
  expect(second).toMatchObject({ outcomes: { fixed: 1 }, resolved: 1, cost: { usd: 4, calls: 4 } });
});

test("an instance's own cap counts what it spent before it was resumed", async () => {
  const { repository, evaluate } = evaluation();
  const { row } = fixInHistory(repository);
  const sitting = { ...dollarEach, grade: false, config: { budget: { usd_per_issue: 3, tokens: 50_000_000 } } };
  const refusal = { status: 401, body: { error: { message: "no such key" } } };
  await evaluate([row], { ...sitting, respond: (request) => (isFixer(request) ? refusal : undefined) });
  expect(await evaluate([row], sitting)).toMatchObject({ unfinished: 0, cost: { usd: 3 } });
});

test.each([
  [{ only: ["typo"] }, "has no instance typo"],
  [{ jobs: "0" }, '--jobs is "0"'],
  [{ repos: "/no/such/folder" }, "Correct --repos"],
  [{ config: { budgit: 1 } }, "budgit"],
  [{ env: { LLM_MODEL: "" } }, "No model is named"],
])("%j is refused before anything is written", async (options, message) => {
  const { repository, evaluate, predictions } = evaluation();
  await expect(evaluate([fixInHistory(repository).row], options)).rejects.toThrow(message);
  expect(predictions).toThrow("ENOENT");
});
