import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { APP } from "../../support/github/index.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, submitReport, textOf } from "../../support/script.js";

const asks = [submitReport({ status: "needs_info", summary: "Which cart?" })];
const numbersIn = (requests) => requests.map((request) => Number(/Bug (\d+)/.exec(textOf(request))?.[1]));

async function labelled(app, amount) {
  const issues = [];
  for (let number = 1; number <= amount; number++) {
    issues.push(await app.repository.openIssue({ title: `Bug ${number}`, body: null }));
    await issues.at(-1).label("fix-me");
  }
  return issues;
}

describe("issues that are labelled at once", () => {
  needsSandbox("bubblewrap");

  test("wait in order for a pull request to close, and each of thirty says its place and why", async () => {
    const app = await startApp({
      config: "budget:\n  open_pull_requests: 1\nsearch:\n  method: none\n",
      script: { report: (request) => (textOf(request).includes("Bug 1\n") ? asks : [bash("sleep 600", 600)]) },
    });
    const open = await app.repository.openPullRequest({ files: { a: "" }, by: APP.login, head: "fix-me/issue-1" });
    const issues = await labelled(app, 30);
    for (const [index, issue] of issues.entries()) {
      const said = await app.says(/waiting its turn/, issue);
      expect(said).toContain(index === 0 ? "first in line" : `place ${index + 1}.`);
      expect(said).toMatch(/only 1 pull request open/);
      expect(said).not.toMatch(/worker|\$/);
    }

    await issues[1].unlabel("fix-me");
    await issues[2].say("/fix-me stop");
    expect(await app.says(/cancelled/, issues[1])).toContain("before it started, because the label was removed");
    await app.says(/cancelled.*before it started/, issues[2]);
    expect(app.provider.requests).toEqual([]);

    await open.close();
    await app.github.until(() => app.provider.requests.length === 2);
    expect(numbersIn(app.provider.requests)).toEqual([1, 4]);
    for (const { comments } of issues.slice(4)) expect(comments).toHaveLength(1);
  });

  test("start only while their whole caps fit the day, and asking again takes no call to GitHub", async () => {
    const app = await startApp({
      config: "budget:\n  usd_per_issue: 2\n  usd_per_day: 3\n",
      script: { report: [bash("sleep 600", 600)] },
    });
    const [first, second, third] = await labelled(app, 3);
    await app.says(/waiting its turn/, second);
    expect(await app.says(/waiting its turn/, third)).toContain(
      "cap of $2.00 does not fit what is left of the day's $3.00",
    );
    await app.github.until(() => app.provider.requests.length === 1);

    // Each of these wakes the first in line, in vain. The check takes its place in the same lane after it.
    const readsOfSecond = () => app.github.requests.filter((line) => line.endsWith(`/issues/${second.number}`)).length;
    await app.issue.say("/fix-me check");
    await app.says(/can verify/);
    const reads = readsOfSecond();
    await app.issue.say("/fix-me check --base missing");
    await app.says(/check failed/);
    await third.say("/fix-me stop");
    await app.says(/cancelled/, third);
    expect(readsOfSecond()).toBe(reads);

    await first.unlabel("fix-me");
    await app.github.until(() => app.provider.requests.length === 2);
    expect(numbersIn(app.provider.requests)).toEqual([1, 2]);
  });

  test("say so while every worker is busy, and can be withdrawn meanwhile", async () => {
    const app = await startApp({ env: { FIX_ME_CONCURRENCY: "1" }, script: { report: [bash("sleep 600", 600)] } });
    await app.issue.label("fix-me");
    await app.github.until(() => app.provider.requests.length === 1);
    const [next] = await labelled(app, 1);
    expect(await app.says(/waiting its turn/, next)).toContain("as soon as a worker is free");
    await next.unlabel("fix-me");
    await app.says(/cancelled.*before it started/, next);
  });

  test("are told when their cap can never fit", async () => {
    const app = await startApp({ config: "budget:\n  usd_per_month: 1\n" });
    await app.issue.label("fix-me");
    expect(await app.says(/did not start/)).toContain("A run may cost $2.00, and `budget.usd_per_month` is only $1.00");
    expect(app.provider.requests).toEqual([]);
  });
});
