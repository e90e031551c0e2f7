import { describe, expect, onTestFinished, test } from "vitest";
import { serviceLog } from "../../../src/app/job-deps.js";
import { startService } from "../../../src/app/serve.js";
import { createServices } from "../../../src/app/wiring.js";
import { ExplainedError } from "../../../src/core/errors.js";
import { startApp } from "../../support/app.js";
import { APP } from "../../support/github/index.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";

/** The App's webhooks go to a service that gives up on every trigger, and keeps a list of them. */
async function startGivingUp() {
  const app = await startApp({ env: { FIX_ME_ALLOWED_OWNERS: "acme" } });
  const env = { ...app.env, FIX_ME_DATA: scratchFolder() };
  const log = serviceLog(env);
  const triggers = [];
  const service = await startService(env, log, await createServices(env, log), (jobs) => ({
    ...jobs,
    async intake(lease) {
      await jobs.giveUp?.(lease, new ExplainedError("GitHub is down."));
      triggers.push(lease.run.trigger);
      return { kind: "done", outcome: "error" };
    },
  }));
  onTestFinished(service.stop);
  app.github.deliverTo(`${service.url}/api/github/webhooks`);
  return { ...app, triggers };
}

describe("the App", () => {
  needsSandbox("bubblewrap");

  test("keeps, of CI's and bots' events, only the endings of jobs on its own pull requests", async () => {
    const { github, repository, issue, triggers } = await startGivingUp();
    const { ci } = repository;
    const own = await repository.openPullRequest({ files: { a: "" }, by: APP.login, head: "fix-me/issue-1" });
    const foreign = await github.addRepository("other/cart", { files: { a: "" } }).openIssue({ title: "Bug" });
    await foreign.label("fix-me");
    await issue.label("fix-me", APP.login);
    await own.say("/fix-me retry", APP.login);
    await own.review({ by: APP.login, body: "/fix-me" });
    await own.review({ state: "approved", body: "Good." });
    await ci.finish(repository.branches.main, { name: "test", conclusion: "failure" });
    await ci.finish(own.headCommit, { name: "lint", conclusion: "success" });
    await ci.status(own.headCommit, { context: "deploy", state: "pending" });
    await ci.announceRun(ci.add({ app: APP, commit: own.headCommit, name: "Fix-Me", conclusion: "failure" }));

    await ci.finish(own.headCommit, { name: "test", conclusion: "failure" });
    await ci.status(own.headCommit, { context: "deploy", state: "error" });
    await own.say("/fix-me help", "stranger");
    await github.until(() => triggers.at(-1)?.kind === "pull-comment");
    const failure = { kind: "ci", pull: own.number, commit: own.headCommit };
    const success = { ...failure, noFailure: true };
    expect(triggers.filter((trigger) => "noFailure" in trigger)).toHaveLength(2);
    expect(triggers).toMatchObject([success, success, failure, failure, failure, { kind: "pull-comment" }]);
    expect(own.comments).toHaveLength(2);
  });

  test("tells a maintainer, and no stranger, when it gives up", async () => {
    const { github, issue, triggers } = await startGivingUp();
    await issue.label("fix-me", "stranger");
    await issue.label("bug");
    await github.until(() => triggers.length === 2);
    expect(issue.comments).toEqual([]);
    await issue.label("fix-me");
    await github.until(() => triggers.length === 3);
    expect(issue.comments).toMatchObject([{ body: expect.stringMatching(/gave up[\s\S]*GitHub is down[\s\S]*Next/) }]);
  });
});
