import { describe, expect, test } from "vitest";
import { needsSandbox } from "../../support/sandboxes.js";
import { textOf } from "../../support/script.js";
import { withPullRequest } from "../follow-up/rig.js";

describe("a repository that is removed from the App and added again", () => {
  needsSandbox("bubblewrap");

  test("is told which runs that ended, and its verified pull request is proved again", async () => {
    const app = await withPullRequest({
      config: "pull_request: { branch_prefix: bot/ }\n",
      respond: (request) => (textOf(request).includes("Slow") ? { silent: true } : undefined),
    });
    const { github, repository, pull } = app;
    expect(pull.head).toBe("bot/issue-1");
    // Another bot's branch may well have such a name.
    await repository.openPullRequest({ files: { a: "" }, by: "other[bot]", head: "other/issue-1" });
    const slow = await repository.openIssue({ title: "Slow" });
    await slow.label("fix-me");
    await github.until(() => app.provider.requests.some((request) => textOf(request).includes("Slow")));
    await github.removeFromInstallation(repository);
    await github.changeInstallation("added", repository);
    await app.says(/was cancelled.*removed from the App/, slow);
    expect(slow.comments).toHaveLength(1);

    expect(await app.follow(() => pull.say("/fix-me retry"))).toMatch(/judged the branch again[\s\S]*\*\*Verified/);
    expect(pull.draft).toBe(false);
    await pull.say("/fix-me cost");
    expect(await app.says(/What Fix-Me has spent/, pull)).toContain("1 open");
  });
});
