import { expect, test } from "vitest";
import type { GitHub } from "../../support/github/index.js";
import { explanation, fixOn, installed, PULL } from "./rig.js";

async function pushed() {
  const rig = await installed();
  await rig.forge.ensureBranch(await fixOn(rig.forge));
  rig.github.requests.length = 0;
  return rig;
}

/** The first such request takes effect, and is answered as if it had not. */
function loseAnswer(github: GitHub, pattern: RegExp) {
  github.intercept = async (request, serve) => {
    if (!pattern.test(request)) return undefined;
    github.intercept = null;
    await serve();
    return { status: 502 };
  };
}

test("an issue has one pull request, which later runs update and take in and out of draft", async () => {
  const { github, forge, repo, newRun } = await pushed();
  const request = { ...PULL, reviewer: "maintainer" };

  const pull = await forge.ensurePullRequest(request);
  await newRun().ensurePullRequest(request);
  expect(github.writes).toEqual(["POST /repos/acme/shop/pulls", "POST /repos/acme/shop/pulls/2/requested_reviewers"]);

  expect(await newRun().ensurePullRequest({ ...request, body: "Unverified", draft: true })).toEqual(pull);
  expect(repo.pullRequests).toMatchObject([{ ...pull, body: "Unverified", draft: true, reviewers: ["maintainer"] }]);
  await newRun().ensurePullRequest({ ...request, title: "é".repeat(300) });
  expect(repo.pullRequests).toMatchObject([{ title: "é".repeat(256), draft: false }]);
});

test("a closed pull request stays closed, and a new one is opened", async () => {
  const { forge, repo } = await pushed();
  await forge.ensurePullRequest(PULL);
  await repo.pullRequests[0]?.close();

  await forge.ensurePullRequest(PULL);

  expect(repo.pullRequests.map(({ state }) => state)).toEqual(["closed", "open"]);
});

test("the pull request opens where drafts are not supported and the reviewer cannot be asked", async () => {
  const { github, forge, repo } = await pushed();
  github.faults.noDrafts = true;

  for (const _ of ["opens", "updates"]) await forge.ensurePullRequest({ ...PULL, draft: true, reviewer: "stranger" });

  expect(repo.pullRequests).toMatchObject([{ draft: false, reviewers: [] }]);
});

test("a pull request whose answer was lost, or that another worker opened, is adopted", async () => {
  const { github, forge, repo, newRun } = await pushed();
  loseAnswer(github, /^POST .*pulls$/);

  const pulls = await Promise.all([forge.ensurePullRequest(PULL), newRun().ensurePullRequest(PULL)]);

  expect(pulls.map((pull) => pull?.number)).toEqual([2, 2]);
  expect(repo.pullRequests).toHaveLength(1);
});

test("each key has one comment, written in order and only when it differs, across restarts", async () => {
  const { github, forge, issue, repo, newRun } = await pushed();
  const on = (await forge.ensurePullRequest(PULL)) ?? undefined;

  await Promise.all(["Queued", "Fixing", "Fixing"].map((body) => forge.ensureComment({ key: "status", body })));
  await newRun().ensureComment({ key: "status", body: "Fixing" });
  await newRun().ensureComment({ key: "status", body: "Fixed" });
  await forge.ensureComment({ key: "status", body: "$0.04", on });

  expect(issue.comments).toMatchObject([
    { history: ["Queued", "Fixing", "Fixed"].map((body) => `<!-- fix-me:status -->\n${body}`) },
  ]);
  expect(repo.pullRequests[0]?.comments).toMatchObject([{ body: expect.stringContaining("$0.04") }]);
  expect(github.writes.filter((write) => write.includes("comments"))).toHaveLength(4);
});

test("a marker copied by a stranger, or quoted in another of Fix-Me's comments, is ignored", async () => {
  const { forge, issue } = await installed();
  const copy = "<!-- fix-me:status -->\nMine";
  issue.comment(copy, "stranger");
  issue.comment(copy, "other[bot]");
  await forge.ensureComment({ key: "cost", body: copy });

  await forge.ensureComment({ key: "status", body: "Working" });

  expect(issue.comments.map(({ history }) => history.length)).toEqual([1, 1, 1, 1]);
});

test("a comment whose answer was lost is not repeated, and a deleted one comes back", async () => {
  const { github, forge, issue } = await installed();
  loseAnswer(github, /^POST .*comments$/);

  await forge.ensureComment({ key: "status", body: "Queued" });
  expect(issue.comments.splice(0)).toHaveLength(1);
  await forge.ensureComment({ key: "status", body: "Fixed" });

  expect(issue.comments).toMatchObject([{ body: expect.stringContaining("Fixed") }]);
});

test("the longest body that callers send fits, and GitHub's refusal of a longer one is passed on", async () => {
  const { forge, issue } = await installed();

  await forge.ensureComment({ key: "status", body: "x".repeat(65_000) });

  expect(issue.comments).toHaveLength(1);
  expect(await explanation(forge.ensureComment({ key: "status", body: "x".repeat(70_000) }))).toContain("too long");
});

test.each([403, 404])("a run gets through when every optional call answers %i", async (status) => {
  const { github, forge, repo, issue, newRun } = await installed();
  const optional = /^GET \/app$|\/users\/|\/rules\/|requested_reviewers|acme\/\.github|graphql/;
  github.intercept = (request) => (optional.test(request) ? { status, body: { message: "No" } } : undefined);

  expect(await forge.readConfigFiles()).toEqual([]);
  for (const run of [forge, newRun()]) {
    await run.ensureBranch(await fixOn(run, { "cart.js": `fixed ${run === forge}` }));
    await run.ensurePullRequest({ ...PULL, draft: run === forge, reviewer: "maintainer" });
    await run.ensureComment({ key: "status", body: `Fixed ${run === forge}` });
  }

  expect([repo.pullRequests.length, issue.comments.length]).toEqual([1, 1]);
});
