import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { CART, mendCart, nodeTest } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { create, edit, submitPatch, submitReport } from "../../support/script.js";

needsSandbox("bubblewrap");

test("two hunks in a file with no final newline are pushed as tested, and 100,000 characters of words and log are cut to fit", async () => {
  const source = `${CART["src/cart.js"]}${"// Room between the hunks.\n".repeat(20)}export const version = 1;`;
  const flood = "Ask @someone & <b> ".repeat(5300);
  const noisy = nodeTest({
    "an empty cart costs nothing": 'console.log("x".repeat(100_000)); assert.equal(total([]), 0);',
  });
  const reproduction = { files: ["test/empty.test.js"], command: "node --test test/empty.test.js" };
  const app = await startApp({
    repository: { files: { ...CART, "src/cart.js": source } },
    script: {
      report: [create("test/empty.test.js", noisy), submitReport({ summary: flood, root_cause: flood, reproduction })],
      patch: [mendCart, edit("src/cart.js", "version = 1", "version = 2"), submitPatch(flood)],
    },
  });
  await app.issue.label("fix-me");
  await app.says(/opened #2/);

  const [pull] = app.repository.pullRequests;
  const fixed = source.replace("price);", "price, 0);").replace("= 1;", "= 2;");
  const stored = (...args: string[]) => app.repository.git(...args, `${pull.head}:src/cart.js`);
  expect([stored("show"), Number(stored("cat-file", "-s"))]).toEqual([fixed, fixed.length]);
  expect(pull.body).toContain(`tree ${app.repository.git("rev-parse", `${pull.head}^{tree}`).slice(0, 7)}`);
  expect(pull.body).toMatch(/Fixes #1[\s\S]*Verified[\s\S]*characters cut/);
  expect(pull.comments[0].body).toContain("Cost: $");
  for (const { body } of [pull, ...pull.comments, ...app.issue.comments]) {
    expect(body.length).toBeLessThan(65_536);
    expect(body).not.toContain("@someone");
  }
});
