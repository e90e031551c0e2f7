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

  test("of a fork's merged pull request needs no model or budget where it is clean, and waits for both where it conflicts", async () => {
    const resolve = `echo notes > notes.txt; cat > src/cart.js <<'END'\n${renamed(MENDED)}END`;
    const script = { patch: [submitPatch("Too soon."), bash(resolve), submitPatch("Kept the older name.")] };
    const { github, repository, provider, says } = await startApp({
      script,
      env: { LLM_MODEL: "", FIX_ME_RETRY_SECONDS: "1" },
    });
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
    await answerTo("1.x", /is waiting[\s\S]*No model is named/);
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

    const settings = (more = "") =>
      repository.push("main", { ".github/fix-me.yml": `model: gpt-4.1\nevidence: { minutes: 0 }\n${more}` });
    settings();
    await says(/backported this\*\* to `1.x` in #4, where it is proved/, pull);
    const [, , resolved] = repository.pullRequests;
    expect(textOf(provider.requests[1])).toContain("Conflicts remain in `src/cart.js`");
    expect(repository.file(resolved.headCommit, "src/cart.js")?.toString()).toBe(renamed(MENDED));
    expect(repository.file(resolved.headCommit, "notes.txt")).toBeNull();
    expect(resolved.body).toMatch(/A model resolved conflicts\*\* in `src\/cart.js`.*Kept the older name.*-<<<<<<< /s);
    await says(/Cost/, resolved);
    expect(await answerTo("sound", /`sound` does not have the bug/)).toContain("an empty cart costs nothing");

    settings("budget: { usd_per_day: 2 }\n");
    await answerTo("1.x", /conflicts with `1.x` in `src\/cart.js`[\s\S]*waiting its turn/);
    await answerTo("1.x --budget 3", /did not start[\s\S]*lower `--budget`/);
    expect(await answerTo("strict", /pushed nothing/)).toContain("refuses an empty cart");
    expect([repository.pullRequests.length, provider.requests.length]).toEqual([3, 3]);
    checkSchemas();
  });
});
