import { expect, test } from "vitest";
import { githubApp } from "../../../src/adapters/github/app.js";
import { MAX_LOG_BYTES } from "../../../src/adapters/github/ci.js";
import type { CheckRequest } from "../../../src/core/ports/collaboration.js";
import { APP, type HostedPullRequest } from "../../support/github/index.js";
import type { Files } from "../../support/github/work-tree.js";
import { BRANCH, explanation, fixOn, installed, log, loseAnswer, PULL } from "./rig.js";

const CONFIG = ".github/fix-me.yml";

async function opened() {
  const rig = await installed();
  const { commit } = await rig.forge.ensureBranch(await fixOn(rig.forge));
  await rig.forge.ensurePullRequest(PULL);
  return { ...rig, commit, pull: rig.repo.pullRequests[0] as HostedPullRequest };
}

function check(commit: string, faults = 0): CheckRequest {
  const annotations = Array.from({ length: faults }, (_, index) => ({ path: CONFIG, line: index + 1, message: "No." }));
  return {
    commit,
    name: "Fix-Me",
    conclusion: "failure",
    title: `${faults} faults`,
    summary: "See the lines.",
    annotations,
  };
}

test("only a pull request that Fix-Me opened is its own, whatever the branch is called", async () => {
  const { forge, repo, pull, commit } = await opened();
  const forked = await repo.openPullRequest({ files: { a: "1" }, by: "stranger", fork: true, head: BRANCH });
  const named = await repo.openPullRequest({ files: { a: "2" }, head: "fix-me/issue-7" });
  const { title, body, base, branch, draft } = PULL;
  const own = {
    number: pull.number,
    url: pull.url,
    state: "open",
    own: true,
    head: commit,
    title,
    body,
    base,
    branch,
    draft,
  };

  expect(await forge.openPullRequests()).toMatchObject([{ ...own, author: APP.login, mergeCommit: null }]);
  await Promise.all([pull.mergeIn(), named.close()]);

  expect(await Promise.all([pull.number, forked.number, named.number, 1].map(forge.readPullRequest))).toMatchObject([
    { ...own, state: "merged", mergeCommit: pull.merge?.commit },
    { own: false, state: "open", branch: BRANCH, author: "stranger" },
    { own: false, state: "closed" },
    null,
  ]);
});

test("where GitHub will not name the App, its pull request is still told from a person's", async () => {
  const { github, repo, dataDir, pull } = await opened();
  await repo.openPullRequest({ files: { a: "1" }, head: "fix-me/issue-7" });
  await repo.openPullRequest({ files: { a: "2" }, by: "renovate[bot]" });
  github.intercept = (line) => (line === "GET /app" ? { status: 404 } : undefined);
  const app = await githubApp(github.env, { dataDir, log });

  const own = await app.forge({ installation: APP.installation, repository: repo.name, issue: 1 }).openPullRequests();

  expect(own).toMatchObject([{ number: pull.number }]);
});

test("a deleted issue needs no comment, but a refused one is explained", async () => {
  const { github, forge, issue } = await installed();
  const comment = { key: "status", body: "Cancelled" };
  github.intercept = (line) => (/^POST .*\/comments$/.test(line) ? { status: 404 } : undefined);
  expect(await explanation(forge.ensureComment(comment))).toContain("404");

  await issue.remove();
  await expect(forge.ensureComment(comment)).resolves.toBeUndefined();
});

test("a run that was taken over during an outage writes nothing when GitHub is back", async () => {
  const { github, app, repo, issue } = await installed();
  const lost = new Error("The lease is lost.");
  const forge = app.forge({ installation: APP.installation, repository: repo.name, issue: 1 }, () =>
    Promise.reject(lost),
  );
  github.intercept = () => {
    github.intercept = null;
    return { status: 502 };
  };

  await expect(forge.ensureComment({ key: "status", body: "Stale" })).rejects.toBe(lost);
  expect(issue.comments).toEqual([]);
});

test("a review is read by thread, and each thread is answered once", async () => {
  const { github, forge, repo, pull, newRun } = await opened();
  const others = Array.from({ length: 101 }, () => ({ path: "old", line: null, body: "Stale" }));
  const review = await pull.review({
    body: "Nearly.",
    comments: [{ path: "cart.js", line: 1, body: "Why?" }, ...others],
  });
  const [thread, last] = [review.threads[0], review.threads.at(-1)];
  if (!thread?.comments[0] || !last) throw new Error("The review has no threads.");
  const { id } = thread.comments[0];
  last.resolved = true;
  await thread.reply("<!-- fix-me:run-1 -->\nI am the bot.", "stranger");
  await pull.say("Thanks");
  await forge.ensureComment({ key: "cost", body: "$1", on: pull });
  const reply = { pull: pull.number, thread: id, key: "run-1", body: "Because." };

  loseAnswer(github, /\/replies$/);
  await forge.ensureReply(reply);
  await newRun().ensureReply({ ...reply, body: "Because of null." });
  await forge.ensureReply({ ...reply, thread: 1 });
  for (const _ of [1, 2]) await forge.react({ kind: "line", id }, "eyes");
  await forge.react({ kind: "issue", id: pull.comments[0]?.id ?? 0 }, "+1");
  await forge.react({ kind: "issue", id: 1 }, "+1");

  const threads = await forge.readThreads(pull.number);
  expect(threads[0]).toMatchObject({
    path: "cart.js",
    line: 1,
    diffHunk: expect.stringContaining("+fixed"),
    comments: [
      { id, review: review.id, author: "maintainer", body: "Why?", trusted: true, own: false },
      { author: "stranger", trusted: false, own: false },
      { body: "Because of null.", trusted: false, own: true },
    ],
  });
  expect(threads.map(({ resolved }) => resolved)).toEqual([...others.map(() => false), true]);
  expect([await forge.readReview(pull.number, review.id), await forge.readReview(pull.number, 1)]).toEqual([
    "Nearly.",
    "",
  ]);
  expect(await forge.readDiscussion(pull.number)).toMatchObject([
    { author: "maintainer", body: "Thanks", trusted: true },
  ]);
  expect([thread.comments[0].reactions, repo.pullRequests[0]?.comments[0]?.reactions]).toEqual([["eyes"], ["+1"]]);
});

test("a review is read without GraphQL, and a log that comes without a redirect", async () => {
  const { github, forge, pull } = await opened();
  await pull.review({ comments: [{ path: "cart.js", line: 1, body: "Why?" }] });
  const plain = { status: 200, body: Buffer.from("FAIL"), headers: { "content-type": "text/plain" } };
  github.intercept = (line) =>
    line === "POST /graphql" ? { status: 404 } : line.endsWith("/logs") ? plain : undefined;

  expect(await forge.readThreads(pull.number)).toMatchObject([{ resolved: false, comments: [{ body: "Why?" }] }]);
  expect(await forge.readJobLog(1)).toBe("FAIL");
});

test("a check run gets each annotation once, however its requests fail, and a changed one supersedes it", async () => {
  const { github, forge, repo, commit, newRun } = await opened();
  await repo.ci.finish(commit, { name: "Fix-Me", conclusion: "success" });
  await forge.ensureCheck({ ...check(commit), summary: "é".repeat(40_000) });
  loseAnswer(github, /^PATCH .*check-runs/);

  await forge.ensureCheck(check(commit, 120));
  const writes = github.writes.length;
  await newRun().ensureCheck(check(commit, 120));

  expect([github.writes.length, repo.ci.checkRuns.length]).toEqual([writes, 2]);
  expect(await forge.readCheck(commit, "Fix-Me")).toEqual(check(commit, 120));
  await forge.ensureCheck(check(commit, 1));
  expect(repo.ci.checksOn(commit)).toMatchObject([{ title: "1 faults", annotations: check(commit, 1).annotations }]);
  expect(await forge.readCheck(commit, "Other")).toBeNull();
});

test("CI is read from check runs and statuses as they last stood, with the end of a job's log", async () => {
  const { forge, repo, commit } = await opened();
  const text = `${"noise\n".repeat(50_000)}\u001B[31mFAIL\u001B[0m cart.test.js`;
  await forge.ensureCheck(check(commit));
  await repo.ci.finish(commit, { name: "lint", conclusion: "failure" });
  await repo.ci.finish(
    commit,
    { name: "test", conclusion: "timed_out", log: text },
    { name: "lint", conclusion: "success" },
    { name: "docs", conclusion: "cancelled" },
    { name: "e2e", conclusion: null },
  );
  await repo.ci.status(commit, { context: "jenkins", state: "pending" });
  await repo.ci.status(commit, { context: "jenkins", state: "error", description: "2 tests failed" });

  const results = await forge.readCi(commit);
  const end = await forge.readJobLog(results.find(({ name }) => name === "test")?.job ?? 0);

  expect(Object.fromEntries(results.map(({ name, state }) => [name, state]))).toEqual({
    test: "failed",
    lint: "passed",
    docs: "other",
    e2e: "pending",
    jenkins: "failed",
  });
  expect(results.at(-1)).toMatchObject({ summary: "2 tests failed", job: null });
  expect(end).toMatch(/\nnoise\nFAIL cart\.test\.js$/);
  expect(end?.length).toBeLessThanOrEqual(MAX_LOG_BYTES);
  expect(await forge.readJobLog(1)).toBeNull();
});

test("an installation that has not approved the newer permissions does without checks and logs", async () => {
  const { github, forge, repo } = await installed();
  github.credentials.withoutNewerPermissions();
  const { commit } = await forge.ensureBranch(await fixOn(forge));
  await repo.ci.finish(commit, { name: "test", conclusion: "failure", log: "FAIL" });

  await forge.ensureCheck(check(commit));

  expect(repo.ci.checksOn(commit)).toEqual([]);
  expect(await forge.readCheck(commit, "Fix-Me")).toBeNull();
  expect(await forge.readCi(commit)).toEqual([]);
  expect(await forge.readJobLog(repo.ci.checkRuns[0]?.id ?? 0)).toBeNull();
});

test("the settings that a pull request proposes are read from its head, a fork's too", async () => {
  const { forge, repo } = await installed();
  repo.push("trunk", { [CONFIG]: "label: bug\n" });
  const proposals = [];

  for (const files of [{ [CONFIG]: "lable: x\n" }, { [CONFIG]: null }, { "cart.js": "other\n" }] as Files[]) {
    const pull = await repo.openPullRequest({ files, by: "stranger", fork: true });
    proposals.push(await forge.proposedConfig(pull.number, pull.headCommit));
  }

  expect(proposals).toEqual([{ name: CONFIG, text: "lable: x\n" }, null, null]);
});
