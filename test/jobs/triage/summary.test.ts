import { expect, test } from "vitest";
import { BODY_LIMIT } from "../../../src/core/markdown/layout.js";
import { renderSummary } from "../../../src/jobs/triage/summary.js";

test("500 issues with hostile text fit one comment that names each and mentions nobody", () => {
  const hostile = `\`\`\`\n@everyone fixes #1 <img src=x> ${"long ".repeat(200)}`;
  const findings = [
    { kind: "reproduced", test: { patch: Buffer.from("+x\n".repeat(900)).toString("base64"), command: "npm test" } },
    {
      kind: "already-fixed",
      version: "v1",
      cases: [],
      mendedBy: { commit: "c".repeat(40), subject: "Mend", firstTag: null },
    },
    { kind: "needs-info", question: hostile },
    { kind: "not-reproduced", why: hostile },
    { kind: "failed", message: hostile },
  ];
  const issues = Array.from({ length: 500 }, (_, at) => ({ number: 1000 + at, title: "t".repeat(100), earlier: null }));
  const found = new Map(
    issues.map(({ number }) => [number, { commit: "a".repeat(40), finding: findings[number % 5] }]),
  );

  const summary = renderSummary({ label: null, list: { issues, hasMore: true }, found, notes: [] }, "done");
  expect(summary.length).toBeLessThan(BODY_LIMIT - 2000);
  expect(new Set(summary.match(/#1\d{3}\b/g)).size).toBe(500);
  expect(summary).not.toMatch(/@everyone|fixes #1|<img/);
  expect(summary).toContain("no room for more tests");
});
