import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/core/config/file.js";
import { Journal } from "../../../src/core/journal/journal.js";
import { keepReport, REUSED, reuseReport } from "../../../src/jobs/fix/reuse-report.js";
import { event, REPRODUCTION } from "../../support/events.js";
import { runFix } from "../../support/run.js";
import { CART_ISSUE } from "../../support/samples.js";
import { submitReport } from "../../support/script.js";

const report = { title: "A typo", summary: "In the docs.", rootCause: null, locations: [] };
const issue = { ...CART_ISSUE, comments: [] };
const generous = { budget: { usd_per_issue: 9 }, agents: { reporter: { steps: 99 }, fixer: { model: "b" } } };

test.each([
  ["more money, more steps and another fixer", true, { config: resolveConfig(generous) }],
  ["another commit", false, { base: "b" }],
  ["an edit", false, { issue: { ...issue, body: "Edited." } }],
  ["an answer", false, { issue: { ...issue, comments: [{ author: "a", body: "Version 2.", trusted: false }] } }],
  ["another model", false, { defaultModel: "b" }],
  ["another environment", false, { config: resolveConfig({ environment: { env: { TZ: "UTC" } } }) }],
])("after %s, a report is reused: %s", async (_, reused, change) => {
  const contextOf = () => ({
    issue,
    base: "a",
    defaultModel: "a",
    config: resolveConfig(),
    environment: {},
    journal: new Journal([], async () => {}),
  });
  const first = contextOf();
  await keepReport(first, "first", { report, reproduction: null });
  const earlier = async (path: string) => first.journal.events.filter((event) => event.path === path);
  const found = await reuseReport({ ...contextOf(), ...change }, null, earlier);
  expect(found?.report).toEqual(reused ? report : undefined);
});

test("an earlier run's reproduction that no longer fails is not believed", async () => {
  const past = [event("earlier-report", REUSED, { key: "", report, reproduction: REPRODUCTION })];
  const run = await runFix({
    past,
    script: { report: [submitReport({ status: "needs_info", summary: "Which version?" })] },
  });
  expect(run.outcome).toBe("needs_info");
  expect(run.report).not.toContain("reused");
});
