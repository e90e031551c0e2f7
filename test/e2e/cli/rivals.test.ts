import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { startGitHub } from "../../support/github/index.js";
import { startProvider } from "../../support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { roleOf, scripted } from "../../support/script.js";
import { MENDED } from "../verify/rig.js";

needsSandbox("bubblewrap");

test("a fix from a URL gives way to a pull request that passes, even by the token's owner, unless told not to or there is no sandbox", async () => {
  const [github, provider] = await Promise.all([startGitHub(), startProvider(scripted(CART_SCRIPT))]);
  onTestFinished(async () => void (await Promise.all([github.close(), provider.close()])));
  const settings = { ".github/fix-me.yml": "evidence: { minutes: 0 }\nchallenge: { rounds: 0 }\n" };
  const repository = github.addRepository("acme/cart", { files: { ...CART, ...settings } });
  const { url } = await repository.openIssue(CART_ISSUE);
  await repository.openPullRequest({ body: "Fixes #1", head: "mine/issue-1", files: { "src/cart.js": MENDED } });
  const { GHE_HOST, GHE_PROTOCOL } = github.env;
  const GITHUB_TOKEN = github.credentials.personalToken("maintainer");
  const env = { ...provider.env, GHE_HOST, GHE_PROTOCOL, GITHUB_TOKEN, FIX_ME_DATA: scratchFolder() };
  const fix = (FIX_ME_SANDBOX: string, ...options: string[]) =>
    runCli(["fix", url, ...options], { ...env, FIX_ME_SANDBOX });

  expect(await fix("bubblewrap")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/already passes.*#2 by @maintainer[\s\S]*again with `--anyway`/),
  });
  expect(provider.requests.map(roleOf)).not.toContain("patch");
  expect((await fix("bubblewrap", "--anyway")).status).toBe(0);
  expect((await fix("none")).status).toBe(0);
  expect(github.writes).toEqual([]);
});
