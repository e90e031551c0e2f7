import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { CART_ISSUE } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";

const passing = (name: string, log = "") => ({ name, conclusion: "success", log });

/** The App, once it has opened a pull request with no time left for the existing tests. */
async function withPartialProof(author?: string) {
  const app = await startApp({
    config: "search: { method: none }\npull_request: { ci_repairs: 0 }\n",
    issue: { ...CART_ISSUE, ...(author && { author }) },
    services: { testTime: () => ({ quickSeconds: 120, secondsLeft: () => 0 }) },
  });
  await app.issue.label("fix-me");
  await app.says(/opened .*#2/);
  const [pull] = app.repository.pullRequests;
  const { ci } = app.repository;
  const promotions = () => pull.comments.filter(({ body }) => body.includes("Ready for review"));
  const answers = () => pull.comments.filter(({ body }) => body.includes("did not understand")).length;
  /** A pull request's events are taken in order, so those before a command have been dealt with once it is answered. */
  async function caughtUp() {
    const before = answers();
    await pull.say("/fix-me stpo");
    await app.github.until(() => answers() > before);
    return { draft: pull.draft, promotions: promotions().length, check: ci.checksOn(pull.headCommit)[0]?.conclusion };
  }
  return { ...app, pull, ci, promotions, caughtUp };
}

const WAITING = { draft: true, promotions: 0, check: "neutral" };

describe("a draft whose proof lacks only time", () => {
  needsSandbox("bubblewrap");

  test("is marked ready, once, when the repository's own tests have passed on its commit", async () => {
    const { pull, ci, repository, promotions, caughtUp } = await withPartialProof();
    const commit = pull.headCommit;
    expect(pull.body).toMatch(/Not verified.*Only 0 of/);

    await ci.finish(repository.branches.main as string, passing("test"));
    await ci.finish(commit, passing("lint"), passing("cla"), { name: "test", conclusion: "skipped" });
    expect(await caughtUp()).toEqual(WAITING);
    for (const conclusion of ["failure", "cancelled", null]) {
      await ci.finish(commit, passing("test (1)"), { name: "test (2)", conclusion });
      expect(await caughtUp()).toEqual(WAITING);
    }
    ci.queued.push(commit);
    await ci.finish(commit, passing("test (1)"), passing("test (2)"));
    expect(await caughtUp()).toEqual(WAITING);

    ci.queued.pop();
    await ci.finish(commit, passing("docs"));
    expect(await caughtUp()).toEqual({ draft: false, promotions: 1, check: "success" });
    expect(promotions()[0]?.body).toContain(`\`test (1)\`, \`test (2)\` passed on ${commit.slice(0, 7)}`);
    for (const text of [pull.body, ci.checksOn(commit)[0]?.summary]) {
      expect(text).toMatch(/Verified, with the repository's CI[\s\S]*an empty cart costs nothing/);
      expect(text).not.toContain("Not verified");
    }

    pull.draft = true;
    await ci.finish(commit, passing("test (1)"));
    expect(await caughtUp()).toEqual({ draft: true, promotions: 1, check: "success" });
  });

  test("stays one while it is held, and when somebody has pushed since", async () => {
    const { pull, ci, repository, says, caughtUp } = await withPartialProof("stranger");
    await ci.status(pull.headCommit, { context: "jenkins/test", state: "success" });
    expect(await caughtUp()).toEqual(WAITING);

    await pull.say("/fix-me ci");
    await says(/released the workflows/, pull);
    const judged = pull.headCommit;
    expect(await caughtUp()).toEqual(WAITING);

    const theirs = repository.push(pull.head, { "NOTES.md": "Mine.\n" });
    for (const commit of [judged, theirs]) await ci.finish(commit, passing("test"));
    expect(await caughtUp()).toEqual({ ...WAITING, check: undefined });
  });
});
