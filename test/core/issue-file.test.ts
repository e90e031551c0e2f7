import { expect, test } from "vitest";
import { parseIssueFile } from "../../src/core/issue-file.js";

test.each([
  "Café is wrong\n\n    total([])\nthrows",
  "\n# Café is wrong\r\n\r\n    total([])\r\nthrows\r\n",
  "Café is wrong\n=====\n    total([])\nthrows",
  "\u001b[32mCafé is wrong\u001b[0m\r    total([])\rthrows",
])("%j is the same issue", (text) => {
  expect(parseIssueFile("issue.md", text)).toMatchObject({ title: "Café is wrong", body: "    total([])\nthrows" });
});
