import Libsql from "libsql";
import { describe, expect, test, vi } from "vitest";
import { databaseFile } from "../../../src/app/data-folder.js";
import { DAY_MS } from "../../../src/core/quota.js";
import type { TrialOutcome, TrialRunnerOptions } from "../../../src/jobs/tune/trial-runner.js";
import { maintainerOf, newShopTest, priceLine, shop } from "../../jobs/tune/history.js";
import { startApp } from "../../support/app.js";
import type { SeenRequest } from "../../support/provider.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const METHODS = ["merge", "squash", "rebase"] as const;

// A tuning needs thirty tasks to adopt anything, and those of this shop would differ only in a number. So three are
// mined and each stands for ten. Each is really run and graded once with each setting, and the result is repeated.
vi.mock("../../../src/jobs/tune/trial-runner.js", async (importOriginal) => {
  const original = await importOriginal<typeof import("../../../src/jobs/tune/trial-runner.js")>();
  function openTrialRunner(options: TrialRunnerOptions): ReturnType<typeof original.openTrialRunner> {
    const real = original.openTrialRunner(options);
    const results = new Map<string, TrialOutcome>();
    return {
      ...real,
      async findTasks(config, wanted) {
        const { tasks, skipped } = await real.findTasks(config, wanted);
        const rounds = Array.from({ length: 10 }, (_, round) => round);
        return { tasks: rounds.flatMap((round) => tasks.map((task) => ({ ...task, id: task.id + round }))), skipped };
      },
      async attempt(task, config) {
        const key = JSON.stringify([task.commit, config]);
        const result = results.get(key) ?? (await real.attempt(task, config));
        results.set(key, result);
        return result;
      },
    };
  }
  return { ...original, openTrialRunner };
});

// Everything but the reporter's prompt is written, so the race has one challenger.
const CONFIG = `
pipeline: two-agent
environment: { setup: [], test: node --test }
search: { method: none }
evidence: { minutes: 0 }
agents:
  reporter: { steps: 5 }
  fixer: { steps: 5, prompt: default }
tuning: { usd_per_month: 10, schedule: weekly }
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

  test("tunes itself on schedule after a restart, says so in one issue, and uses the result", async () => {
    const last = METHODS.length + 1;
    const { github, repository, issue, says, restart, env } = await startApp({
      repository: { files: { ...shop(last), ".github/fix-me.yml": CONFIG } },
      issue: { title: `Item ${last} is free`, body: `price${last} should be ${last}.` },
      script,
    });
    const person = maintainerOf(repository);
    for (const [index, method] of METHODS.entries()) person.solve(index + 1, method);
    await issue.label("fix-me");
    await says(/Which shop\?/);
    await github.until(() => issue.labels.includes("fix-me: needs info"));
    const database = new Libsql(databaseFile(env));
    database.exec("pragma busy_timeout = 10000");
    await github.until(() => database.prepare("select run from events where path = 'end'").all().length > 0);
    await restart();
    const writes = github.writes.length;
    // The first run made an appointment, which is brought forward by a week.
    database.exec(`update tunings set due_at = due_at - ${7 * DAY_MS}`);
    database.close();

    const report = await github.until(
      () => [...repository.issues.values()].find(({ title }) => /tuning/.test(title)),
      500,
    );
    expect(report.body).toContain("**Adopted as better:** `agents.reporter.prompt: methodical`");
    expect(report.body).toMatch(/b = 10 .* c = 0 \(p = 0\.0010\)/);
    // A query is no write, and nor is asking again for a webhook that came during the restart.
    const changesNothing = /^POST \/(graphql$|app\/hook\/deliveries\/)/;
    expect(github.writes.slice(writes).filter((write) => !changesNothing.test(write))).toEqual([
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
