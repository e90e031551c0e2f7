import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { checkingSchemas } from "../../support/github/checked.js";
import { SCHEMA_FOLDER } from "../../support/github/schemas.js";
import { needs } from "../../support/needs.js";
import { CART, CART_ISSUE, nodeTest, reproducesCart } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { create, roleOf, submitReport, textOf } from "../../support/script.js";

needsSandbox("bubblewrap");
needs("`bash .ci/install/github-schemas.sh`", `test -s "${SCHEMA_FOLDER}/openapi-webhooks.json"`);

const counting = (expression: string) => ({
  "src/cart.js": `${CART["src/cart.js"]}export const count = (prices) => ${expression};\n`,
});
const COUNT_TEST = { files: ["test/count.test.js"], command: "node --test test/count.test.js" };
const REPORTS = {
  [CART_ISSUE.title]: reproducesCart,
  "The count is off by one": [
    create("test/count.test.js", nodeTest({ "counts one": "assert.equal(count([5]), 1);" }, "count")),
    submitReport({ status: "not_reproduced", summary: "It counts right.", reproduction: COUNT_TEST }),
  ],
  "It is broken": [submitReport({ status: "needs_info", summary: "What did you call?" })],
  "Sums are wrong on Sundays": [submitReport({ status: "not_reproduced", summary: "No code reads the date." })],
};

test("a triage sums up the labelled issues in one comment, through a restart and past the cap on pull requests", async () => {
  const asked: string[] = [];
  const titleIn = (request) => Object.keys(REPORTS).find((title) => textOf(request).includes(title));
  let hasStalled = false;
  const app = await startApp({
    config: "search:\n  method: none\nbudget:\n  open_pull_requests: 1\n",
    script: { report: (request) => REPORTS[titleIn(request)] },
    respond(request) {
      if (roleOf(request) === "report") asked.push(titleIn(request));
      if (hasStalled || titleIn(request) !== "It is broken") return undefined;
      hasStalled = true;
      return new Promise(() => {});
    },
  });
  const { github, repository } = app;
  await app.issue.label("fix-me");
  await app.says(/opened #2/);
  const faults = checkingSchemas(github);

  repository.git("tag", "v1.0.0", repository.push("main", counting("prices.length - 1")));
  const mend = repository.push("main", counting("prices.length"), "Count every price");
  repository.git("tag", "v1.1.0", repository.push("main", { "README.md": "Hello.\n" }));
  const bugs = [];
  for (const title of Object.keys(REPORTS))
    bugs.push(await repository.openIssue({ title, body: "In 1.0.0.", author: "user" }));
  for (const bug of bugs) bug.labels.push("bug");
  const host = await repository.openIssue({ title: "Spring cleaning" });
  asked.length = 0;

  await host.say("/fix-me triage --label bug --budget 1");
  await github.until(() => hasStalled);
  expect(await app.says(/has tried 2 of 4/, host)).toContain("**Not tried yet:** #5, #6.");
  await app.restart();
  const summary = await app.says(/triaged 4 open issues/, host);
  expect(summary).toMatch(
    new RegExp(
      [
        "Reproduced \\(1\\)\\s+- #3",
        `Already fixed \\(1\\)\\s+- #4 .*fails on .v1.0.0.*mended by ${mend} .*Count every price.*first tagged in .v1.1.0`,
        "Needs information \\(1\\)\\s+- #5 .*What did you call",
        "Not reproduced \\(1\\)\\s+- #6 .*No code reads the date",
        "b/test/empty.test.js",
      ].join("[\\s\\S]*"),
    ),
  );
  // Only the call that the restart cut off is made twice.
  const [first, second, third, fourth] = Object.keys(REPORTS);
  expect(asked.splice(0)).toEqual([first, first, second, second, third, third, fourth]);
  expect(host.comments).toHaveLength(2);
  expect(bugs.map(({ state, comments }) => [state, comments.length])).toEqual(Array(4).fill(["open", 0]));

  // Later work pays for nothing that the triage has found, and an issue that has an answer is tried again.
  await bugs[0].say("/fix-me reproduce");
  expect(await app.says(/reproduced this/, bugs[0])).toContain("report was reused");
  bugs[0].labels = [];
  bugs[2].comment("I called `total`.", "user");
  await host.say("/fix-me triage --label bug --budget 0.00001");
  expect(await app.says(/reached its budget/, host)).toMatch(
    /after 2 of 3[\s\S]*`\/fix-me triage --label bug`[\s\S]*Already fixed[\s\S]*Not tried yet:\*\* #5\./,
  );
  expect(asked).toEqual([]);
  expect(faults()).toEqual([]);
});
