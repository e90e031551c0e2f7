import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { checkingSchemas } from "../../support/github/checked.js";
import { SCHEMA_FOLDER } from "../../support/github/schemas.js";
import { needs } from "../../support/needs.js";
import { CART, nodeTest } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { roleOf } from "../../support/script.js";

needsSandbox("bubblewrap");
needs("`bash .ci/install/github-schemas.sh`", `test -s "${SCHEMA_FOLDER}/openapi-webhooks.json"`);

const cart = (from: string, to: string) => ({ "src/cart.js": CART["src/cart.js"].replace(from, to) });

test("one reproduction is handed over, compares the pull requests, makes a fix give way, and serves the fix that is asked for", async () => {
  const app = await startApp();
  const { repository, issue } = app;
  const faults = checkingSchemas(app.github);
  const paidSince = () => [...new Set(app.provider.requests.splice(0).map(roleOf))];

  await issue.say("/fix-me compare");
  await app.says(/nothing to compare/);
  await issue.say("/fix-me reproduce");
  expect(await app.says(/reproduced this/)).toMatch(/failed twice[\s\S]*\+\+\+ b\/test\/empty.test.js[\s\S]*\$0\.\d/);
  expect(paidSince()).toEqual(["report"]);
  expect(Object.keys(repository.branches)).toEqual(["main"]);

  const claim = { body: "Fixes #1", fork: true };
  // It brings a harmless test under the reproduction's own name.
  const idle = {
    ...cart("sum + price", "price + sum"),
    "test/empty.test.js": nodeTest({ "an empty cart costs nothing": "" }),
  };
  const fails = await repository.openPullRequest({ ...claim, by: "idle", files: idle });
  const breaks = await repository.openPullRequest({ ...claim, by: "rash", files: cart("sum + price)", "price, 0)") });
  const passes = await repository.openPullRequest({ ...claim, by: "ann", files: cart("price);", "price, 0);") });
  const conflicts = await repository.openPullRequest({ body: "Closes #1", files: { "README.md": "Mine.\n" } });
  await repository.openPullRequest({ body: "Fixes #11", head: "other", files: { "NOTES.md": "Unrelated.\n" } });
  repository.push("main", { "README.md": "The base moves on.\n" });

  await passes.say("/fix-me compare");
  await app.says(/works on an issue/, passes);
  await issue.say("/fix-me compare");
  const rows = (await app.says(/compared 4 pull requests/)).split("\n").filter((line) => line.startsWith("| #"));
  expect(rows).toEqual([
    expect.stringMatching(`#${passes.number} at ${passes.headCommit.slice(0, 7)}.*✅ passes . ✅ nothing.*\\+1 −1`),
    expect.stringMatching(`#${breaks.number} .*✅ passes . ❌ 1 test .*adds prices`),
    expect.stringMatching(`#${fails.number} .*❌ fails`),
    expect.stringMatching(`#${conflicts.number} .*conflicts with the base`),
  ]);

  await Promise.all([fails.close(), conflicts.close()]);
  await issue.label("fix-me");
  const gaveWay = await app.says(/already passes/);
  expect(gaveWay).toContain(`#${passes.number} by @ann`);
  expect(gaveWay).toContain("+++ b/test/empty.test.js");
  expect(gaveWay).not.toContain("@rash");
  expect(paidSince()).toEqual([]);

  await issue.say("/fix-me retry");
  await app.says(/opened #7/);
  expect(paidSince()).toEqual(["patch"]);
  expect(faults()).toEqual([]);
});

test("a fix goes on past a pull request that fails its reproduction, and says so; its own then compares too", async () => {
  const app = await startApp({ config: "evidence:\n  minutes: 2\n" });
  await app.repository.openPullRequest({
    body: "Fixes #1",
    fork: true,
    by: "idle",
    files: cart("sum + price", "price + sum"),
  });
  await app.issue.label("fix-me");
  await app.says(/opened #3/);
  expect(app.repository.pullRequests[1].body).toContain("#2 does not pass the reproduction");

  await app.issue.say("/fix-me compare");
  expect(await app.says(/compared 2 pull requests/)).toMatch(
    /#3 by Fix-Me[\s\S]*\| Evidence \|[\s\S]*\| #3 [\s\S]*\| #2 /,
  );
  // It is taken once the comparison has ended.
  await app.issue.say("/fix-me check --base missing");
  await app.says(/check failed/);
  expect(app.issue.labels).toEqual(["fix-me", "fix-me: fixed"]);
});
