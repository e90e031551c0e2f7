import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { submitReport } from "../../support/script.js";

needsSandbox("bubblewrap");

test("when no recipe works, the maintainer is told before the reporter is paid", async () => {
  let shown = "";
  const app = await startApp({
    config: "environment:\n  test: no-such-runner\n",
    script: {
      report() {
        shown = app.issue.comments.map(({ body }) => body).join();
        return [submitReport({ status: "needs_info", summary: "Which version?" })];
      },
    },
  });
  await app.issue.label("fix-me");
  await app.says(/Which version/);
  expect(shown).toMatch(/could not get this repository's tests to work.*`no-such-runner`/);
});
