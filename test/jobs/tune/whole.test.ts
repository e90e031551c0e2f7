import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { needs } from "../../support/needs.js";
import type { SeenRequest } from "../../support/provider.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";
import { maintainerOf, newShopTest, priceLine, shop } from "./history.js";

/** The fewest from which a tuning can adopt anything. */
const TASKS = 30;

// Everything but the reporter's prompt is written, so the race has one challenger.
const CONFIG = `
pipeline: two-agent
environment: { setup: [], test: node --test }
search: { method: none }
agents:
  reporter: { steps: 5 }
  fixer: { steps: 5, prompt: default }
tuning: { usd_per_month: 10, schedule: "* * * * *" }
`;

const itemOf = (request: SeenRequest) => Number(/Item (\d+) is free/.exec(textOf(request))?.[1]);

/** A model that can reproduce an issue only when it is told to be methodical. */
const script = {
  report(request: SeenRequest) {
    if (!textOf(request).includes("Work in this order"))
      return [submitReport({ status: "needs_info", summary: "Which shop?" })];
    const reproduction = { files: ["test/free.test.js"], command: "node --test test/free.test.js" };
    return [create("test/free.test.js", newShopTest(itemOf(request))), submitReport({ reproduction, locations: [] })];
  },
  patch(request: SeenRequest) {
    const item = itemOf(request);
    return [edit("src/shop.js", priceLine(item, 0), priceLine(item, item)), submitPatch()];
  },
};

describe("the App", () => {
  needsSandbox("bubblewrap");
  needs("FIX_ME_TEST_SLOW=1, since its real trials take minutes", '[ "$FIX_ME_TEST_SLOW" ]');

  test("tunes itself on schedule after a restart, says so in one issue, and uses the result", {
    timeout: 2_400_000,
  }, async () => {
    const last = TASKS + 1;
    const { github, repository, issue, says, restart } = await startApp({
      repository: { files: { ...shop(last), ".github/fix-me.yml": CONFIG } },
      issue: { title: `Item ${last} is free`, body: `price${last} should be ${last}.` },
      script,
    });
    const person = maintainerOf(repository);
    for (let item = 1; item <= TASKS; item++) person.solve(item, (["merge", "squash", "rebase"] as const)[item % 3]);
    await issue.label("fix-me");
    await says(/Which shop\?/);
    await restart();
    const writes = github.writes.length;

    const report = await github.until(
      () => [...repository.issues.values()].find(({ title }) => /tuning/.test(title)),
      2200,
    );
    expect(report.body).toContain("**Adopted as better:** `agents.reporter.prompt: methodical`");
    expect(report.body).toMatch(/b = 10 .* c = 0 \(p = 0\.0010\)/);
    expect(github.writes.slice(writes).filter((write) => write !== "POST /graphql")).toEqual([
      "POST /repos/acme/cart/issues",
    ]);

    const next = person.report(last);
    await next.label("fix-me");
    const cost = await github.until(
      () => repository.pullRequests.find(({ state }) => state === "open")?.comments[0]?.body,
    );
    expect(cost).toContain("Tuned for this repository (version 1): `agents.reporter.prompt: methodical`");
    // The first run's one call and this run's four are all that the issues' month has paid for.
    const [, run, month] = /This run \| \$([\d.]+)[\s\S]*This month \| \$([\d.]+)/.exec(cost) ?? [];
    expect(Number(month)).toBeLessThan(2 * Number(run));
  });
});
