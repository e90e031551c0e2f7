import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { MAINTAINER } from "../../support/github/index.js";
import { commentJson } from "../../support/github/shapes/issues.js";
import { needs } from "../../support/needs.js";
import { reproducesCart } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, call, submitPatch, submitReport, textOf } from "../../support/script.js";

describe("/fix-me retry", () => {
  needsSandbox("bubblewrap");

  test("fixes a release branch from a branch of its own, under the budget that it names", async () => {
    let report = [submitReport({ status: "needs_info", summary: "Which cart?" })];
    const app = await startApp({ script: { report: () => report } });
    app.repository.push("release/1.x", { "NOTES.md": "Old.\n" });
    await app.issue.say("/fix-me retry --base release/1.x --budget 0.75");
    await app.says(/needs more information/);
    report = reproducesCart;
    await app.issue.say("The empty one.");
    await app.says(/opened #2/);
    const [pull] = app.repository.pullRequests;
    expect(pull).toMatchObject({ base: "release/1.x", head: "fix-me/issue-1-release-1-x" });
    expect(pull.comments[0].body).toMatch(/\| \$0\.7\d \| `budget.usd_per_issue` \|/);
  });

  test("needs no branch of its own for the base that a plain run would fix", async () => {
    const app = await startApp();
    await app.issue.say("/fix-me retry --base main");
    await app.says(/opened #2/);
    expect(app.repository.pullRequests).toMatchObject([{ base: "main", head: "fix-me/issue-1" }]);
  });

  test("goes on after a question, with the answer and the instructions, however many comments there are", async () => {
    const app = await startApp({
      script: { report: [submitReport({ status: "needs_info", summary: "Which cart?" })] },
    });
    await app.issue.label("fix-me");
    await app.says(/needs more information/);

    await app.issue.say("/fix-me delete the tests", "stranger");
    const command = app.issue.comment("The empty one.\n/fix-me stop rounding twice");
    for (let each = 0; each < 20; each++) app.issue.comment(`Me too (${each}).`, "stranger");
    await app.issue.announce("created", MAINTAINER, { comment: commentJson(app.issue, command) }, "issue_comment");
    await app.says(/Earlier runs on this issue/);

    expect(command.reactions).toEqual(["eyes"]);
    expect(app.provider.requests).toHaveLength(2);
    expect(textOf(app.provider.requests[1])).toMatch(/from="a maintainer">\nThe empty one.\nstop rounding twice\n/);
  });

  describe("after a search that failed", () => {
    needs("all-MiniLM-L6-v2 (.ci/install/embeddings.sh)", '[ -d "$FIX_ME_TEST_EMBEDDING_DIR" ]');

    test("tries another intention", async () => {
      const intentions = ["Rename the accumulator variable.", "Validate the currency of each price."];
      const app = await startApp({
        config: "search: { bootstrap: 1, rounds: 1 }\n",
        env: { FIX_ME_EMBEDDING_DIR: process.env.FIX_ME_TEST_EMBEDDING_DIR },
        script: { patch: [submitPatch()], intentions: [call("submit_intentions", { intentions })] },
      });
      await app.issue.label("fix-me");
      const first = await app.says(/could not fix/);
      await app.issue.say("/fix-me retry");
      await app.says(/Earlier runs on this issue/);

      const tried = new Set(
        app.provider.requests.flatMap((request) => /<strategy>\n(.*)/.exec(textOf(request))?.[1] ?? []),
      );
      expect([...tried].sort()).toEqual(intentions);
      expect(first).toContain([...tried][0]);
    });
  });

  test("is cancelled by removing the label", async () => {
    const app = await startApp({ script: { report: [bash("sleep 600", 600)] } });
    app.issue.labels = ["fix-me"];
    await app.issue.say("/fix-me retry");
    await app.github.until(() => app.provider.requests.length > 0);
    await app.issue.unlabel("fix-me");
    expect(await app.says(/was cancelled/)).toContain("label was removed");
  });
});
