import { validate } from "@octokit/graphql-schema";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLOSED_ISSUES, ISSUE_AND_PULL } from "../../../src/adapters/github/queries.js";
import { tokenArchive } from "../../../src/adapters/github/token-forge.js";
import { createServices, openStore } from "../../../src/app/wiring.js";
import { resolveConfig } from "../../../src/core/config/file.js";
import type { SolvedIssue } from "../../../src/core/ports/archive.js";
import type { Task } from "../../../src/jobs/tune/task.js";
import { openTrialRunner } from "../../../src/jobs/tune/trial-runner.js";
import { MAINTAINER, startGitHub } from "../../support/github/index.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../support/provider.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { bash, scripted, submitReport, textOf } from "../../support/script.js";
import { maintainerOf, priceTest, shop } from "./history.js";

const { signal } = new AbortController();
const config = resolveConfig({ search: { method: "none" }, tuning: { usd_per_month: 10 } });

async function hostedShop() {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  const repository = github.addRepository("acme/shop", { files: shop(9), private: true });
  const dataDir = scratchFolder();
  const env = { ...github.env, GITHUB_TOKEN: github.credentials.personalToken(MAINTAINER) };
  const openArchive = async () => (await tokenArchive({ repository: repository.name, env, dataDir, signal })).archive;

  async function runnerOf(
    sandbox = "none",
    respond: (request: SeenRequest) => FakeReply | Promise<FakeReply> = scripted({}),
  ) {
    const provider = await startProvider(respond);
    const all = { ...process.env, ...provider.env, FIX_ME_SANDBOX: sandbox, FIX_ME_DATA: dataDir };
    const services = await createServices(all, { info() {}, warn() {}, error: console.error });
    const store = await openStore(all);
    onTestFinished(async () => void (await Promise.all([provider.close(), store.close()])));
    const pauses = { count: 0 };
    const watch = { say() {}, pause: async () => void pauses.count++ };
    const subject = await openArchive();
    const options = { ...watch, services, store, subject, repository: repository.name, models: [], signal };
    return { ...openTrialRunner(options), provider, store, pauses };
  }
  return { github, repository, person: maintainerOf(repository), openArchive, runnerOf };
}

test("each query is valid in GitHub's published schema", () => {
  expect([CLOSED_ISSUES, ISSUE_AND_PULL].flatMap((query) => validate(query))).toEqual([]);
});

test("the base is the branch just before the fix, whether it was merged, squashed or rebased", async () => {
  const { person, openArchive } = await hostedShop();
  const bases = (["rebase", "merge", "squash", "rebase"] as const).map((how, at) => person.solve(at + 1, how).base);
  const archive = await openArchive();
  const states = await Promise.all((await archive.solvedIssues()).map((solved) => archive.stateBeforeFix(solved)));
  expect(states.reverse()).toMatchObject(bases.map((base) => ({ base })));
});

test("issues are read past the first page, and only those that one merged pull request closed count", async () => {
  const { person, openArchive } = await hostedShop();
  const { issue } = person.solve(1);
  const twice = person.solve(2).issue;
  person.land(person.openPull(), "squash", [person.mend(3)], twice);
  const abandoned = Object.assign(person.openPull(), { state: "closed" });
  issue.closers.push(abandoned);
  for (let count = 0; count < 60; count++) Object.assign(person.report(4), { state: "closed" }).closers.push(abandoned);
  expect(await (await openArchive()).solvedIssues()).toMatchObject([{ issue: issue.number }]);
});

test("an issue reads as it did when the pull request was opened", async () => {
  const { person, openArchive } = await hostedShop();
  const issue = person.report(1);
  issue.edit({ title: "Item 1 costs nothing", body: "It should cost 1." });
  const early = issue.comment("I see it too.", "stranger");
  issue.comment("Confirmed.");
  issue.comment("This issue is stale.", "stale[bot]");
  const pull = person.openPull();
  issue.edit({ title: "LATER one", body: "LATER: the fix is in shop.js" });
  issue.edit({ title: "LATER two" });
  issue.editComment(early, "LATER: see the pull request");
  issue.comment("LATER: merged");
  person.land(pull, "merge", [person.mend(1)], issue);

  const archive = await openArchive();
  const [solved] = (await archive.solvedIssues()) as [SolvedIssue];
  expect(await archive.stateBeforeFix(solved)).toMatchObject({
    issue: {
      title: "Item 1 costs nothing",
      body: "It should cost 1.",
      comments: [
        { author: "stranger", body: "I see it too.", trusted: false },
        { author: MAINTAINER, body: "Confirmed.", trusted: true },
      ],
    },
  });
  Object.assign(issue.revisions[1] ?? {}, { body: null });
  expect(await archive.stateBeforeFix(solved)).toBe("later-text");
  expect(await archive.stateBeforeFix({ ...solved, merge: "1".repeat(40) })).toBe("off-branch");
});

test("GraphQL's rate limit, which comes as a 200, is explained", async () => {
  const { github, openArchive } = await hostedShop();
  const archive = await openArchive();
  github.intercept = () => ({
    status: 200,
    body: { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] },
  });
  await expect(archive.solvedIssues()).rejects.toThrow(/rate limit is used up/);
});

test("a task needs a test that fails before and passes after, and is measured only once", async () => {
  const { github, person, runnerOf } = await hostedShop();
  const { report, openPull, land, mend, addTests } = person;
  const wavering = `test("wavers", async () => { const fs = await import("node:fs"); const seen = fs.existsSync("seen"); fs.writeFileSync("seen", ""); assert.ok(seen); });\n`;
  const [good, twin] = [report(1), report(1)];
  const base = land(openPull(), "merge", [mend(1), addTests(priceTest(1) + wavering)], good, twin);
  const [two, three, four, five] = [report(2), report(3), report(4), report(5)];
  land(openPull(), "squash", [mend(2)], two);
  land(openPull(), "squash", [mend(3), addTests(`test("passes anyway", () => {});\n`)], three);
  land(openPull("fix-me/issue-4"), "squash", [mend(4), addTests(priceTest(4))], four);
  land(openPull(), "squash", [mend(5), addTests(`import "missing";\n`)], five);
  const early = openPull();
  land(early, "squash", [mend(6), addTests(priceTest(6))], report(6));

  const { findTasks, pauses } = await runnerOf();
  const found = await findTasks(config, 30);
  expect(found.tasks).toMatchObject([{ id: `#${good.number}`, commit: base }]);
  expect(found.tasks[0]?.hidden).toMatchObject({
    failToPass: ["test/shop.test.js::item 1 has its price"],
    passToPass: ["test/shop.test.js::the shop is open"],
  });
  expect(found.skipped.map(({ reason }) => reason)).toEqual([
    "later-text",
    "broken-environment",
    "fixed-by-fix-me",
    "no-failing-test",
    "no-tests",
    "shared-fix",
  ]);

  pauses.count = 0;
  expect(await findTasks(config, 30)).toEqual(found);
  expect(pauses.count).toBe(0);
  expect(github.writes.filter((request) => request !== "POST /graphql")).toEqual([]);
});

describe("in a sandbox", () => {
  needsSandbox("bubblewrap");

  test("a trial finds no later commit, comment or edit, no hidden test and no network", async () => {
    const { github, repository, person, runnerOf } = await hostedShop();
    const issue = person.report(1);
    const pull = person.openPull();
    issue.edit({ title: "SECRET title", body: "SECRET body" });
    issue.comment("SECRET comment");
    const guide = { "AGENTS.md": "SECRET guidance\n" };
    person.land(pull, "merge", [{ ...person.mend(1), ...guide }, person.addTests(priceTest(1, "SECRET test"))], issue);
    repository.git("tag", "v2-SECRET", "main");

    // The runner puts its own node_modules on PATH, so a checkout under /tmp shows it in the sandbox.
    const looks = [
      `git cat-file -e ${pull.merge?.commit} || echo NO-MERGE`,
      "git log --all --reflog -p; git tag; git cat-file --batch-all-objects --batch | grep -a 'SECRE[T]'",
      `grep -rs --exclude-dir=node_modules 'SECRE[T]' . "$TMPDIR" "$HOME" ${repository.dir}; ls ${repository.dir} || echo NO-MIRROR`,
      `node -e 'fetch("${github.url}/api/v3/users/probe").catch(() => console.log("NO-" + "NETWORK"))'`,
    ];
    const script = scripted({ report: [...looks.map((look) => bash(look)), submitReport({ status: "needs_info" })] });
    const { findTasks, attempt, provider, store } = await runnerOf("bubblewrap", script);
    const [task] = (await findTasks(config, 30)).tasks as [Task];
    expect(await attempt(task, config)).toMatchObject({ kind: "measured", resolved: false });

    const last = provider.requests.at(-1) as SeenRequest;
    const seen = last.messages.filter(({ role }) => role === "tool").map(({ text }) => text);
    expect(seen.join("\n")).toMatch(/NO-MERGE[\s\S]*price1 = 0[\s\S]*NO-MIRROR[\s\S]*NO-NETWORK/);
    expect(textOf(last)).toContain("Item 1 is free");
    expect(textOf(last)).not.toContain("SECRET");
    expect(github.requests).not.toContain("GET /users/probe");
    expect(github.writes.filter((request) => request !== "POST /graphql")).toEqual([]);
    expect(await store.tuning.monthUsd(repository.name)).toBeGreaterThan(0);
  });
});
