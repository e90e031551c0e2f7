import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, submitReport, textOf } from "../../support/script.js";

const asks = [submitReport({ status: "needs_info", summary: "Which cart?" })];

describe("a backlog", () => {
  needsSandbox("bubblewrap");

  test("shows in labels and in `status`, and all that failed is retried, or stopped, at once", async () => {
    const app = await startApp({
      config: "budget: { usd_per_day: 3 }\n",
      script: { report: (request) => (textOf(request).includes("Slow") ? [bash("sleep 600", 600)] : asks) },
    });
    const { github, repository, issue } = app;
    const labelled = (on, label: string) => github.until(() => on.labels.includes(`fix-me: ${label}`));
    const open = (title: string) => repository.openIssue({ title, body: null });
    const [capped, closed, slow, next] = [
      await open("Capped"),
      await open("Gone"),
      await open("Slow"),
      await open("Slow"),
    ];
    await issue.label("fix-me");
    for (const each of [capped, closed]) await each.say("/fix-me --budget 0.0001");
    await labelled(issue, "needs info");
    for (const each of [capped, closed]) await labelled(each, "over budget");
    closed.state = "closed";
    await slow.label("fix-me");
    await github.until(() => app.provider.requests.length === 2);
    await next.label("fix-me");
    expect(await app.says(/waiting its turn/, next)).toMatch(/first in line[\s\S]*left of the day's \$3\.00/);

    await issue.say("/fix-me status");
    const status = await app.says(/Fix-Me's work/);
    expect(status).toMatch(
      /Running\n\n- #4\n\n.*Waiting.*\n\n- #5\n\n.*Needs a person\n\n- #1 waits for the answer.*\n- #2 reached a cap\n\n.*retry all/,
    );

    await issue.say("/fix-me stop all");
    await app.says(/stopping 2 runs/);
    for (const each of [slow, next]) await app.says(/was cancelled/, each);
    capped.edit({ title: "Something else" }, "stranger");
    await Promise.all([issue.say("/fix-me retry all"), issue.say("/fix-me retry all")]);
    expect(await app.says(/tries again/)).toContain("on #2, for at most $2.00 each");
    await labelled(capped, "needs info");
    // It is taken after any second retry.
    await capped.say("/fix-me check --base missing");
    await app.says(/check failed/, capped);
    expect(app.provider.requests).toHaveLength(3);
    expect(capped.labels).toEqual(["fix-me: needs info"]);
    expect(textOf(app.provider.requests.at(-1))).toContain("<issue>\nCapped");

    repository.push("main", { ".github/fix-me.yml": "outcome_label: false\n" });
    const quiet = await open("Quiet");
    await quiet.say("/fix-me");
    await app.says(/Which cart/, quiet);
    await quiet.say("/fix-me check --base missing");
    await app.says(/check failed/, quiet);
    expect(quiet.labels).toEqual([]);
  });
});
