import { type HostedIssue, type HostedRepository, MAINTAINER } from "../../support/github/index.js";
import { HostedPullRequest, HostedIssue as Issue } from "../../support/github/issue.js";
import { commitFiles, type Files, runGit, runGitBytes } from "../../support/github/work-tree.js";

export type Method = "merge" | "squash" | "rebase";

const TESTS = "test/shop.test.js";
const TESTS_HEAD = `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport * as shop from "../src/shop.js";\n\ntest("the shop is open", () => assert.ok(shop.open));\n`;

export const priceLine = (item: number, price: number) => `export const price${item} = ${price};\n`;
export const priceTest = (item: number, name = `item ${item} has its price`) =>
  `test("${name}", () => assert.equal(shop.price${item}, ${item}));\n`;

/** A shop in which each of so many items wrongly costs nothing. */
export function shop(items: number): Files {
  const prices = Array.from({ length: items }, (_, index) => priceLine(index + 1, 0));
  return {
    "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } }),
    "src/shop.js": `export const open = true;\n${prices.join("")}`,
    [TESTS]: TESTS_HEAD,
  };
}

export const newShopTest = (item: number) => TESTS_HEAD.replace(/test\("the shop.*\n/, priceTest(item));

/** A maintainer who reports the shop's faults and mends them through pull requests. */
export function maintainerOf(repository: HostedRepository) {
  const dir = repository.clone();
  const git = (...args: string[]) => runGit(dir, ...args);
  const read = (path: string) => runGitBytes(dir, ["show", `HEAD:${path}`]).toString();
  const mend = (item: number) => ({
    "src/shop.js": read("src/shop.js").replace(priceLine(item, 0), priceLine(item, item)),
  });
  const addTests = (text: string) => ({ [TESTS]: read(TESTS) + text });

  const report = (item: number) =>
    repository.add(Issue, { title: `Item ${item} is free`, body: `price${item} should be ${item}.` });
  const openPull = (head = "topic") =>
    Object.assign(repository.add(HostedPullRequest, { title: "Mend a price", author: MAINTAINER }), { head });

  /** Lands one commit for each change, and gives the commit that the branch stood at before. */
  function land(pull: HostedPullRequest, method: Method, changes: Files[], ...issues: HostedIssue[]) {
    const base = git("rev-parse", "HEAD");
    git("checkout", "-B", "topic");
    const commits = changes.map((files, index) => commitFiles(dir, files, `Part ${index + 1} of #${pull.number}`));
    git("push", "origin", `HEAD:refs/pull/${pull.number}/head`);
    git("checkout", "main");
    if (method === "merge") git("merge", "--no-ff", "--no-edit", "topic");
    // `-x` makes the copies differ from the originals, as GitHub's do.
    if (method === "rebase") git("cherry-pick", "-x", ...commits);
    if (method === "squash") {
      git("merge", "--squash", "topic");
      git("commit", "--message", `Mend a price (#${pull.number})`);
    }
    git("push", "origin", "main");
    pull.mergedAs(git("rev-parse", "HEAD"), commits, ...issues);
    return base;
  }

  function solve(item: number, method: Method = "squash") {
    const issue = report(item);
    const base = land(openPull(), method, [mend(item), addTests(priceTest(item))], issue);
    return { issue, base };
  }

  return { dir, report, openPull, mend, addTests, land, solve };
}
