// The main flow against `emulate`, a GitHub server that other people wrote, as a check on the stand-in.
//
// The emulator checks the App's JWT, mints its tokens, signs its webhooks, and keeps the settings file, the issue, the
// pull request, the review request, the comments and the check run. It has no git server, so fetch and push go to the
// stand-in's. It has no GraphQL, reactions, review replies, commit statuses, rulesets or list of the App's deliveries,
// so follow-ups and the recovery of missed events are beyond it. It takes duplicate pull requests and unknown tokens,
// so it shows nothing about idempotency or about refused credentials.
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../../../src/app/serve.js";
import { startEmulator } from "../../support/github/emulator.js";
import { APP, MAINTAINER } from "../../support/github/index.js";
import { startProvider } from "../../support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { scripted } from "../../support/script.js";

const BRANCH = "fix-me/issue-1";

describe("on an independent emulator of GitHub", () => {
  needsSandbox("bubblewrap");

  test("a label gives a pull request with a review request, a check run, a bill and a word on the issue", async () => {
    const github = await startEmulator({ ...CART, ".github/fix-me.yml": "label: mend\nsearch:\n  method: none\n" });
    const provider = await startProvider(scripted(CART_SCRIPT));
    const local = { HOST: "127.0.0.1", PORT: "0", LOG_LEVEL: "silent", FIX_ME_SANDBOX: "bubblewrap" } as const;
    const service = await serve({
      ...process.env,
      ...github.env,
      ...provider.env,
      ...local,
      FIX_ME_DATA: scratchFolder(),
    });
    onTestFinished(async () => {
      await service.stop();
      await provider.close();
    });
    github.deliverTo(`${service.url}/api/github/webhooks`);
    const { issues, pulls, checks, repos } = github.api.rest;
    const { name } = github;
    const commentsOn = async (issue_number: number) =>
      (await issues.listComments({ ...name, issue_number })).data.map(({ user, body }) => `${user?.login}: ${body}`);

    await issues.create({ ...name, ...CART_ISSUE });
    await issues.addLabels({ ...name, issue_number: 1, labels: ["mend"] });

    await expect
      .poll(() => commentsOn(1), { timeout: 240_000, interval: 250 })
      .toEqual([expect.stringMatching(/^fix-me\[bot\]: .*opened #2/s)]);
    const [pull, ...others] = (await pulls.list(name)).data;
    expect(others).toEqual([]);
    expect(pull).toMatchObject({
      user: { login: APP.login },
      head: { ref: BRANCH },
      base: { ref: "main" },
      draft: false,
      requested_reviewers: [{ login: MAINTAINER }],
      body: expect.stringMatching(/^Fixes #1\n.*✅ \*\*Verified/s),
    });
    const { files = [] } = (await repos.compareCommitsWithBasehead({ ...name, basehead: `main...${BRANCH}` })).data;
    expect(files.map(({ filename }) => filename)).toEqual(["src/cart.js", "test/empty.test.js"]);
    expect(await commentsOn(2)).toEqual([expect.stringContaining("### Cost: $")]);
    expect((await checks.listForRef({ ...name, ref: pull?.head.sha ?? "" })).data.check_runs).toMatchObject([
      { conclusion: "success" },
    ]);
  });
});
