import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { runCli } from "../../support/cli.js";
import { startGitHub } from "../../support/github/index.js";
import { needs } from "../../support/needs.js";
import { CART, nodeTest } from "../../support/samples.js";
import { FIX, MENDED, needsSchemas, watchSchemas } from "./rig.js";

describe("on GitHub", () => {
  needs("bubblewrap", "bwrap --version");
  needsSchemas();

  test("a maintainer's command verifies a fork's pull request, under the base's settings and with no secret or network", async () => {
    const { github, repository, provider, issue, says, env } = await startApp();
    const checkSchemas = watchSchemas(github);
    const isolated = nodeTest({
      "an empty cart costs nothing": "assert.equal(total([]), 0);",
      "no secret": "assert.equal(process.env.WEBHOOK_SECRET ?? process.env.LLM_API_KEY, undefined);",
      "no network": `return assert.rejects(fetch("http://${env.GHE_HOST}/from-the-sandbox"));`,
    });
    const settings = { ".github/fix-me.yml": "environment:\n  test: exit 0\nverify:\n  pull_requests: always\n" };
    const files = { ...FIX, ...settings, "test/empty.test.js": isolated };
    const pull = await repository.openPullRequest({ files, by: "stranger", fork: true });
    await pull.say("/fix-me verify", "stranger");
    await issue.say("/fix-me verify");
    await says(/on the pull request that Fix-Me should judge/);
    await pull.say("/fix-me verify");

    const report = await says(/Proved|Unproved|Broken|could not/, pull);
    expect(report).toContain("**Proved.** 1 test went from failing to passing.");
    expect(report).toContain(`The whole suite ran on ${pull.headCommit.slice(0, 7)}.`);
    expect(report).toContain("The base's were used");
    expect(pull.comments).toHaveLength(3);
    expect(repository.ci.checkRuns.filter(({ name }) => name === "Fix-Me verify")).toMatchObject([
      {
        commit: pull.headCommit,
        conclusion: "success",
        title: "Proved by 1 test",
        annotations: [{ path: "test/empty.test.js", line: 5 }],
      },
    ]);

    repository.push("main", { "src/cart.js": MENDED.replace(", 0)", ", 0.0)") });
    await pull.say("/fix-me verify");
    await says(/conflicts with `main` in `src\/cart.js`. Merge `main` into it/, pull);
    expect([...provider.requests, ...github.requests.filter((each) => /sandbox|receive-pack/.test(each))]).toEqual([]);
    checkSchemas();
  });

  test("every push gets one check and no comment; a newer one cancels the older, and a maintainer waits for neither", async () => {
    const { github, repository, issue, says } = await startApp({
      config: "verify:\n  pull_requests: always\n  per_day: 2\n",
      env: { FIX_ME_CONCURRENCY: "1" },
    });
    const checkSchemas = watchSchemas(github);
    const checksOn = (commit: string) => repository.ci.checkRuns.filter((run) => run.commit === commit);
    const ended = (commit: string) => github.until(() => checksOn(commit).find(({ conclusion }) => conclusion));

    const endless = nodeTest({ waits: "return new Promise(() => setInterval(() => {}, 1000));" });
    const files = { "test/endless.test.js": endless };
    const pull = await repository.openPullRequest({ files, by: "stranger", fork: true });
    const first = pull.headCommit;
    await github.until(() => checksOn(first).find(({ title }) => title === "Verifying"));
    await issue.say("/fix-me check --base gone");
    await says(/has no branch/);
    expect(checksOn(first)).toMatchObject([{ conclusion: null }]);

    const careless = MENDED.replace(", 0)", ", 1)");
    const second = await pull.pushToFork({ "test/endless.test.js": null, "src/cart.js": careless });
    expect(await ended(first)).toMatchObject({
      conclusion: "cancelled",
      summary: expect.stringContaining("a newer commit was pushed"),
    });
    expect(await ended(second)).toMatchObject({
      conclusion: "failure",
      title: "Broken",
      annotations: [
        { path: "test/cart.test.js", line: 5 },
        { path: "test/cart.test.js", line: 6 },
      ],
    });

    const third = await pull.pushToFork(FIX);
    expect((await ended(third)).summary).toMatch(/2 unasked verifications a day.*comment `\/fix-me verify`/);
    expect([first, second, third].map((commit) => checksOn(commit).length)).toEqual([1, 1, 1]);
    expect(pull.comments).toEqual([]);
    checkSchemas();
  });
});

test("a pull request's URL is verified at the command line even after its merge, and nothing is written", async () => {
  const github = await startGitHub();
  const files = { ...CART, ".github/fix-me.yml": "evidence:\n  minutes: 0\n" };
  const pull = await github.addRepository("acme/cart", { files }).openPullRequest({ files: FIX, by: "a", fork: true });
  await pull.mergeIn();
  const { GHE_HOST, GHE_PROTOCOL } = github.env;
  const env = { GHE_HOST, GHE_PROTOCOL, GITHUB_TOKEN: github.credentials.installationToken(null).token };

  const { stdout, stderr } = await runCli(["verify", `${pull.url}/files`, "--json"], env).finally(() => github.close());
  expect(JSON.parse(stdout), stderr).toMatchObject({ outcome: "proved", head: pull.headCommit });
  expect(github.writes).toEqual([]);
});
