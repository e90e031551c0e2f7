import { describe, expect, test } from "vitest";
import { commandLineOf, parseCommand } from "../../src/core/command.js";
import { startApp } from "../support/app.js";
import { needs } from "../support/needs.js";
import { needsSandbox } from "../support/sandboxes.js";
import { bash, call, submitPatch, textOf } from "../support/script.js";

test.each([
  ["/fix-me retry", {}],
  [" /Fix-Me Retry --budget $0.50\r\nLook at the cache.", { budget: { usd_per_issue: 0.5 } }],
  ["/fix-me retry —base=release/1.x --budget 3", { base_branch: "release/1.x", budget: { usd_per_issue: 3 } }],
])("%j is a retry", (comment, settings) => {
  expect(parseCommand(commandLineOf(comment) ?? "")).toMatchObject({ kind: "retry", settings });
});

test.each([
  "/fix-me rety",
  "/fix-me retry --budget",
  "/fix-me retry --budget -1",
  "/fix-me retry --budget 1,5",
  "/fix-me retry --buget=1",
  "/fix-me retry --base",
])("%j is mistyped", (line) => expect(parseCommand(line)).toEqual({ kind: "mistyped" }));

test.each(["> /fix-me retry", "Try /fix-me retry", "/fix-men"])("%j is no command", (comment) => {
  expect(commandLineOf(comment)).toBeNull();
});

describe("/fix-me retry", () => {
  needsSandbox("bubblewrap");

  test("fixes a release branch from a branch of its own, under the budget that it names", async () => {
    const app = await startApp();
    app.repository.push("release/1.x", { "NOTES.md": "Old.\n" });
    await app.issue.say("/fix-me retry --base release/1.x --budget 0.75");
    await app.says(/opened #2/);
    const [pull] = app.repository.pullRequests;
    expect(pull).toMatchObject({ base: "release/1.x", head: "fix-me/issue-1-release-1-x" });
    expect(pull.comments[0].body).toContain("| $0.75 | `budget.usd_per_issue` |");
  });

  test("gets no reply from a stranger, one short reply when mistyped, and spends nothing", async () => {
    const app = await startApp();
    await app.issue.say("/fix-me retry", "stranger");
    await (await app.issue.say("/fix-me rety")).redeliver();
    await app.says(/did not understand/);
    expect(app.issue.comments).toHaveLength(3);
    expect(app.provider.requests).toEqual([]);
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
