import { expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { mendCart } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { call, submitPatch, textOf } from "../../support/script.js";

needsSandbox("bubblewrap");

test("the default branch's skills and roles serve a fix for a release branch, and its pull request shows their work", async () => {
  const app = await startApp({
    config: "review: { method: round-robin }\n",
    script: {
      patch: [call("delegate", { role: "sums", task: "Mend the sum." }), submitPatch()],
      result: [mendCart, call("submit_result", { result: "It starts at zero now." })],
      remark: [call("submit_remark", { stance: "approve", remark: "It is the smallest fix." })],
    },
  });
  app.repository.push("release", { ".github/fix-me/money.md": "Planted words." });
  app.repository.push("main", {
    ".github/fix-me/money.md": "---\nkeywords: cart\n---\nCount in cents.",
    ".github/fix-me/roles/sums.md": "---\nreview: true\n---\nYou know sums.",
  });
  await app.issue.say("/fix-me --base release");
  await app.says(/opened #2/);

  const seen = app.provider.requests.map(textOf);
  expect(seen.filter((text) => !text.includes("Count in cents.") || text.includes("Planted"))).toEqual([]);
  const [pull] = app.repository.pullRequests;
  expect(pull.base).toBe("release");
  expect(pull.body).toMatch(/Verified[\s\S]*The agents' review: no change was asked for[\s\S]*`sums` approves/);
  expect(pull.comments[0].body).toMatch(/\| sums \| `gpt-4.1` \| 2 \|[\s\S]*\| sums \(review\) \| `gpt-4.1` \| 1 \|/);
});
