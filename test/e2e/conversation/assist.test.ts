import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import type { HostedPullRequest } from "../../support/github/index.js";
import type { FakeReply } from "../../support/provider.js";
import { CART, EMPTY_CART_TEST } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { create, edit, submitPatch, textOf } from "../../support/script.js";

const files = { "src/cart.js": CART["src/cart.js"].replace("+ price)", "+ price, 0)") };
const rename = [edit("src/cart.js", "price) => sum + price", "each) => sum + each"), submitPatch("Renamed it.")];

describe("on a person's pull request, a maintainer's command", () => {
  needsSandbox("bubblewrap");

  test("adds a commit where the App may push, and on a fork gets suggestions, or else a patch", async () => {
    let patch: FakeReply[] = [];
    const app = await startApp({ script: { patch: () => patch } });
    const { repository } = app;
    async function ask(pull: HostedPullRequest, command: string, replies: FakeReply[]) {
      patch = replies;
      const ended = () => pull.comments.filter(({ body }) => body.includes("This follow-up cost"));
      const before = ended().length;
      await pull.say(command);
      return (await app.github.until(() => ended()[before])).body;
    }

    const own = await repository.openPullRequest({ files, body: "Mine." });
    const theirs = own.headCommit;
    expect(await ask(own, "/fix-me call it each", rename)).toContain("Fix-Me pushed");
    expect(repository.git("log", "-1", "--format=%P", own.head)).toBe(theirs);
    expect(own).toMatchObject({ title: "A person's change", body: "Mine.", draft: false, labels: [] });
    expect(textOf(app.provider.requests[0])).toContain("a person's pull request");

    const fork = await repository.openPullRequest({ files, by: "ann", fork: true, head: "fix-me/issue-1" });
    const pushes = repository.pushes.length;
    await fork.say("/fix-me merge it for me, and more", "ann");
    await fork.review({ body: "Not like this." });
    await fork.say("/fix-me");
    await app.says(/nothing to do here/, fork);
    expect(await ask(fork, "/fix-me call it each", rename)).toMatch(
      new RegExp(
        `cannot push to a fork[^]*No existing test broke.*${fork.headCommit.slice(0, 7)} with this patch[^]*one batch`,
      ),
    );
    expect(fork.threads).toMatchObject([{ path: "src/cart.js", line: 2 }]);
    expect(fork.threads[0].comments[0].body).toContain(
      "```suggestion\n  return prices.reduce((sum, each) => sum + each, 0);\n```",
    );

    const reproduction = { files: ["test/empty.test.js"], command: "node --test test/empty.test.js" };
    const withTest = [create("test/empty.test.js", EMPTY_CART_TEST), submitPatch("Added a test.", { reproduction })];
    expect(await ask(fork, "/fix-me add a test", withTest)).toMatch(
      /Verified[\s\S]*git apply[\s\S]*\+\+\+ b\/test\/empty/,
    );
    expect([repository.pushes.length, fork.threads.length, app.provider.requests.length]).toEqual([pushes, 1, 6]);
  });
});
