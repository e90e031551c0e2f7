import { expect, test } from "vitest";
import { runFix } from "../../support/run.js";
import { CART } from "../../support/samples.js";
import { call } from "../../support/script.js";

test("a crash of Fix-Me's own ends in a comment with the stage, the cause, the findings, the cost and the next step", async () => {
  const documents = {
    async readPdf() {
      throw new TypeError("A slip.");
    },
  };
  const logged: unknown[] = [];
  const run = await runFix({
    files: { ...CART, "a.pdf": "%PDF-1.4\n" },
    script: { patch: [call("view", { path: "a.pdf" })] },
    services: { documents, log: { info() {}, warn() {}, error: (entry) => logged.push(entry) } },
  });
  expect(run.outcome).toBe("error");
  expect(run.report).toMatch(/while writing and testing a fix[\s\S]*fault of its own[\s\S]*A slip/);
  expect(run.report).toContain("An empty cart has no total");
  expect(run.report).toContain("run it again");
  expect(run.spend.calls).toBe(3);
  expect(logged).toHaveLength(1);
});
