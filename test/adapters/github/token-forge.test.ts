import { expect, test } from "vitest";
import { tokenForge } from "../../../src/adapters/github/token-forge.js";
import { BRANCH, explanation, fixOn, installed, PULL } from "./rig.js";

async function commandLine({ isPrivate = true } = {}) {
  const rig = await installed({ isPrivate });
  const { GHE_HOST, GHE_PROTOCOL } = rig.github.env;
  const GITHUB_TOKEN = rig.github.credentials.personalToken("maintainer");
  const open = (publish: boolean, change: NodeJS.ProcessEnv = {}, issueUrl = `${rig.issue.url}#issuecomment-1`) =>
    tokenForge({ issueUrl, env: { GHE_HOST, GHE_PROTOCOL, GITHUB_TOKEN, ...change }, dataDir: rig.dataDir, publish });
  return { ...rig, open };
}

test("a public issue is fixed with no token, and nothing is written", async () => {
  const { github, open, issue } = await commandLine({ isPrivate: false });
  issue.comment("Me too");
  const { forge, name } = await open(false, { GITHUB_TOKEN: undefined });

  expect(name).toBe("acme/shop");
  expect(await forge.readIssue()).toMatchObject({ title: "The cart crashes", comments: [{ trusted: false }] });
  await forge.ensureBranch(await fixOn(forge));
  await forge.ensureComment({ key: "status", body: "Fixed" });

  expect(await forge.ensurePullRequest(PULL)).toBeNull();
  expect(github.writes).toEqual([]);
});

test("with --pr the token's holder publishes, and their own comments still count as a person's", async () => {
  const { open, issue, repo } = await commandLine();
  issue.comment("Look in cart.js");

  for (const text of ["first", "second"]) {
    const { forge } = await open(true);
    await forge.ensureBranch(await fixOn(forge, { "cart.js": text }));
    await forge.ensurePullRequest({ ...PULL, reviewer: "maintainer" });
    await forge.ensureComment({ key: "status", body: text });
    expect((await forge.readIssue())?.comments).toEqual([
      { author: "maintainer", body: "Look in cart.js", trusted: true },
    ]);
  }

  expect(repo.git("log", "--format=%an", `trunk..${BRANCH}`)).toBe("maintainer");
  expect([repo.pullRequests.length, issue.comments.length]).toEqual([1, 2]);
});

test("a token cannot get a commit signed, so the run says so and pushes nothing", async () => {
  const { github, open, repo } = await commandLine();
  github.faults.requireSignatures = "ruleset";
  const { forge } = await open(true);

  expect(await explanation(forge.ensureBranch(await fixOn(forge)))).toContain("would not sign the commit");
  expect(Object.keys(repo.branches)).toEqual(["trunk"]);
});

test("a wrong URL or token is refused with the next step", async () => {
  const { github, open, repo } = await commandLine();
  const otherHost = `${repo.url.replace("127.0.0.1", "localhost")}/issues/1`;

  expect(await explanation(open(false, {}, otherHost))).toContain("set GHE_HOST=localhost");
  expect(await explanation(open(false, {}, `${repo.url}/pull/1`))).toContain("not an issue's URL");
  expect(await explanation(open(true, { GITHUB_TOKEN: "" }))).toContain("GITHUB_TOKEN is not set");
  expect(await explanation(open(true, { GITHUB_TOKEN: "two\nlines" }))).toContain("Copy it again");
  expect(github.requests).toEqual([]);

  expect(await explanation(open(false, { GITHUB_TOKEN: "ghp_revoked" }))).toMatch(/401.*GITHUB_TOKEN/);
  expect(await explanation(open(false, { GITHUB_TOKEN: undefined }))).toMatch(/404.*GITHUB_TOKEN/);
  expect(await explanation(open(false, {}, "https://github.com/acme/shop/issues/1"))).toContain("Unset GHE_HOST");
});
