import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import type { HostedRepository } from "../../support/github/index.js";
import { CART } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { edit, submitPatch } from "../../support/script.js";
import { BRANCH, withPullRequest } from "../follow-up/rig.js";

/** Takes the last commit off `main` by force, and adds another. */
function rewrite(repository: HostedRepository) {
  repository.git("update-ref", "refs/heads/main", "main~1");
  return repository.push("main", { ".gitignore": "key.pem\n" });
}

describe("a commit that is removed from the base by force", () => {
  needsSandbox("bubblewrap");

  test("during a run is not pushed again: the patch is judged on the new base, and pushed there", async () => {
    let base = "";
    const app = await startApp({
      respond() {
        base ||= rewrite(app.repository);
      },
    });
    app.repository.push("main", { "key.pem": "hunter2\n" });
    await app.issue.label("fix-me");
    expect(await app.says(/opened #2/)).toContain("with a fix");

    const [pull] = app.repository.pullRequests;
    expect(app.repository.git("log", "-1", "--format=%P", BRANCH)).toBe(base);
    expect(app.repository.git("diff", "--name-only", "main", BRANCH)).toBe("src/cart.js\ntest/empty.test.js");
    expect(pull.body).toContain(`Before (${base.slice(0, 7)})`);
    expect(pull.body).toContain("judged it again there");
  });

  test("is not quoted either, when the patch cannot do without it", async () => {
    const app = await startApp({
      respond() {
        if (app.provider.requests.length === 1) rewrite(app.repository);
      },
    });
    app.repository.push("main", { "src/cart.js": CART["src/cart.js"].replace(";", "; // hunter2") });
    await app.issue.label("fix-me");

    const said = await app.says(/### Cost/);
    expect(said).toMatch(/no longer has .* conflicts .* `src\/cart.js`/);
    expect(said).not.toContain("hunter2");
    expect(Object.keys(app.repository.branches)).toEqual(["main"]);
  });

  test("from under a pull request leaves it with the next follow-up, which rewrites nobody else's commit", async () => {
    const app = await withPullRequest({ before: (repository) => repository.push("main", { "key.pem": "hunter2\n" }) });
    const { pull, repository } = app;
    const base = rewrite(repository);
    const own = app.head();

    const theirs = repository.push(BRANCH, { "NOTES.md": "Mine.\n" });
    expect(await app.follow(() => pull.say("/fix-me retry"))).toContain("git rebase --onto origin/main");
    expect(app.head()).toBe(theirs);

    repository.git("update-ref", `refs/heads/${BRANCH}`, own);
    const said = await app.follow(
      () => pull.say("/fix-me add a header"),
      [edit("src/cart.js", "export", "// Carts.\nexport"), submitPatch("Added it.")],
    );
    expect(said).toMatch(/replaces its earlier commits[\s\S]*Verified/);
    expect(repository.git("log", "-1", "--format=%P", BRANCH)).toBe(base);
    expect([app.file("key.pem"), app.file("src/cart.js")]).toEqual([
      undefined,
      expect.stringMatching(/Carts[\s\S]*, 0\)/),
    ]);
  });
});
