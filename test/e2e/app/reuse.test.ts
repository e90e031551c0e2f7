import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { EMPTY_CART_TEST, fixesCart, submitCartReport } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { call, create, edit, roleOf, submitPatch, submitReport } from "../../support/script.js";

needsSandbox("bubblewrap");

test("a retry reuses the report and its revised test, unless the reporter asked a question or has new instructions", async () => {
  const TEST = "test/empty.test.js";
  const asks = [submitReport({ status: "needs_info", summary: "Which version?" })];
  const script = {
    report: asks,
    patch: [call("dispute", { evidence: "It should be 0." }), submitPatch()],
    ruling: [edit(TEST, ", 1)", ", 0)"), call("submit_ruling", { decision: "revise", reason: "I misread it." })],
  };
  const app = await startApp({
    script: { report: () => script.report, patch: () => script.patch, ruling: script.ruling },
  });
  const paidSince = () => [...new Set(app.provider.requests.splice(0).map(roleOf))];
  await app.issue.label("fix-me");
  await app.says(/Which version/);
  paidSince();

  script.report = [create(TEST, EMPTY_CART_TEST.replace(", 0)", ", 1)")), submitCartReport];
  await app.issue.say("/fix-me retry");
  await app.says(/could not fix/);
  expect(paidSince()).toEqual(["report", "patch", "ruling"]);

  script.patch = fixesCart;
  await app.issue.say("/fix-me retry --budget 1");
  await app.says(/opened #2/);
  expect(paidSince()).toEqual(["patch"]);
  const [pull] = app.repository.pullRequests;
  expect(pull.body).toMatch(/Verified[\s\S]*report was reused[\s\S]*run again[\s\S]*\*\*revised\*\*/);

  script.report = [submitReport({ status: "needs_info", summary: "Which cache?" })];
  await app.issue.say("/fix-me Look at the cache.");
  await app.says(/Which cache/);
  expect(paidSince()).toEqual(["report"]);
});
