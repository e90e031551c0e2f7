import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { needs } from "../../support/needs.js";
import { CART, nodeTest } from "../../support/samples.js";
import { bash, submitPatch, textOf } from "../../support/script.js";
import { FIX, MENDED, needsSchemas, watchSchemas } from "./rig.js";

const renamed = (source: string) => source.replaceAll("sum", "all");
const OLD_CART = renamed(CART["src/cart.js"]);

describe("a backport", () => {
  needs("bubblewrap", "bwrap --version");
  needsSchemas();

  test("of a fork's merged pull request is free where it is clean, and goes to the fixer where it conflicts", async () => {
    const resolve = `echo notes > notes.txt; cat > src/cart.js <<'END'\n${renamed(MENDED)}END`;
    const script = { patch: [submitPatch("Too soon."), bash(resolve), submitPatch("Kept the older name.")] };
    const { github, repository, provider, says } = await startApp({ script });
    const checkSchemas = watchSchemas(github);
    const clean = repository.push("release/2.x", { "README.md": "Two\n" });
    repository.push("1.x", { "src/cart.js": OLD_CART });
    repository.push("sound", {
      "src/cart.js": OLD_CART.replace("  return", "  if (!prices.length) return 0;\n  return"),
    });
    const refusesEmpty = nodeTest({ "refuses an empty cart": "assert.throws(() => total([]));" });
    repository.push("strict", { "test/strict.test.js": refusesEmpty });
    repository.push("main", { "later.txt": "Only for main\n" });
    const pull = await repository.openPullRequest({ files: FIX, by: "stranger", fork: true, title: "Sum from zero" });
    const answerTo = async (branch: string, words: RegExp) => {
      await pull.say(`/fix-me backport ${branch}`);
      return says(words, pull);
    };

    await answerTo("1.x", /only what has been merged/);
    await pull.mergeIn();
    repository.push("3.x", { "README.md": "Three\n" });
    await answerTo("3.x", /`3.x` has this change already/);
    await answerTo("4.x", /no branch `4.x`. Correct its name/);
    expect(await answerTo("sound", /`sound` does not have the bug/)).toContain("an empty cart costs nothing");
    expect(await answerTo("strict", /pushed nothing/)).toContain("refuses an empty cart");
    await answerTo("release/2.x", /backported this\*\* to `release\/2.x` in #3, where it is proved/);
    expect(provider.requests).toEqual([]);

    const [, picked] = repository.pullRequests;
    expect(picked).toMatchObject({
      base: "release/2.x",
      title: "Sum from zero (backport to release/2.x)",
      draft: false,
    });
    expect(repository.git("diff", "--name-only", clean, picked.headCommit).split("\n")).toEqual(Object.keys(FIX));
    expect(picked.body).toContain(`The whole suite ran on ${picked.headCommit.slice(0, 7)}`);
    expect(repository.ci.checksOn(picked.headCommit)).toMatchObject([{ conclusion: "success" }]);

    await answerTo("1.x", /backported this\*\* to `1.x` in #4, where it is proved/);
    const [, , resolved] = repository.pullRequests;
    expect(textOf(provider.requests[1])).toContain("Conflicts remain in `src/cart.js`");
    expect(repository.file(resolved.headCommit, "src/cart.js")?.toString()).toBe(renamed(MENDED));
    expect(repository.file(resolved.headCommit, "notes.txt")).toBeNull();
    expect(resolved.body).toMatch(/A model resolved conflicts\*\* in `src\/cart.js`.*Kept the older name.*-<<<<<<< /s);
    await says(/Cost/, resolved);
    expect(repository.pullRequests).toHaveLength(3);
    checkSchemas();
  });
});
