import { describe, expect, test } from "vitest";
import { commandLineOf, parseCommand } from "../../src/core/command.js";
import { startApp } from "../support/app.js";

import { needsSandbox } from "../support/sandboxes.js";
import { bash } from "../support/script.js";

test.each([
  ["/fix-me retry", {}],
  [" /Fix-Me Retry --budget $0.50\r\nLook at the cache.", { budget: { usd_per_issue: 0.5 } }],
  ["/fix-me retry —base=release/1.x --budget 3", { base_branch: "release/1.x", budget: { usd_per_issue: 3 } }],
])("%j is a retry", (comment, settings) => {
  expect(parseCommand(commandLineOf(comment) ?? "")).toMatchObject({ kind: "retry", settings });
});

test.each([
  "/fix-me rety",
  "/fix-me retry --budget",
  "/fix-me retry --budget -1",
  "/fix-me retry --budget 1,5",
  "/fix-me retry --buget=1",
  "/fix-me retry --base",
])("%j is mistyped", (line) => expect(parseCommand(line)).toEqual({ kind: "mistyped" }));

test.each(["> /fix-me retry", "Try /fix-me retry", "/fix-men"])("%j is no command", (comment) => {
  expect(commandLineOf(comment)).toBeNull();
});

describe("/fix-me retry", () => {
  needsSandbox("bubblewrap");

  test("fixes a release branch from a branch of its own, under the budget that it names", async () => {
    const app = await startApp();
    app.repository.push("release/1.x", { "NOTES.md": "Old.\n" });
    await app.issue.say("/fix-me retry --base release/1.x --budget 0.75");
    await app.says(/opened #2/);
    const [pull] = app.repository.pullRequests;
    expect(pull).toMatchObject({ base: "release/1.x", head: "fix-me/issue-1-release-1-x" });
    expect(pull.comments[0].body).toContain("| $0.75 | `budget.usd_per_issue` |");
  });

  test("gets no reply from a stranger, one short reply when mistyped, and spends nothing", async () => {
    const app = await startApp();
    await app.issue.say("/fix-me retry", "stranger");
    await (await app.issue.say("/fix-me rety")).redeliver();
    await app.says(/did not understand/);
    expect(app.issue.comments).toHaveLength(3);
    expect(app.provider.requests).toEqual([]);
  });

  test("is cancelled by removing the label", async () => {
    const app = await startApp({ script: { report: [bash("sleep 600", 600)] } });
    app.issue.labels = ["fix-me"];
    await app.issue.say("/fix-me retry");
    await app.github.until(() => app.provider.requests.length > 0);
    await app.issue.unlabel("fix-me");
    expect(await app.says(/was cancelled/)).toContain("label was removed");
  });
});
