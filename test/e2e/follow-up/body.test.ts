import { expect, test } from "vitest";
import { protection } from "../../../src/agents/prepare/protected.js";
import { resolveConfig } from "../../../src/core/config/file.js";
import { commitMessage } from "../../../src/jobs/publish/commit.js";
import { region, withRegions } from "../../../src/jobs/publish/regions.js";
import { filledIn } from "../../../src/jobs/publish/template.js";

const answers = { issue: "Fixes #1", description: "THE FIX", proof: "THE PROOF" };

test("a template that asks for neither the change nor its tests follows both, whole", () => {
  const template = "Thanks!\n\n## Type of change\n\n- [ ] Bug fix\n\n```sh\n# Tests\n```";
  expect(filledIn(template, answers)).toBe(`THE FIX\n\nTHE PROOF\n\n---\n\n${template}`);
});

test("a marker that is quoted in code marks nothing, and a region that somebody deleted comes back at the end", () => {
  const quoted = `\`\`\`\n${region("proof", "quoted")}\n\`\`\``;
  expect(withRegions(`${region("proof", "old")}\n\n${quoted}`, { proof: "new", tree: "$&" })).toBe(
    `${region("proof", "new")}\n\n${quoted}\n\n${region("tree", "$&")}`,
  );
});

test.each(["[skip ci]", "[No CI]", "[skip netlify]", "***NO_CI***", "skip-checks: true", "Co-authored-by: A <a>"])(
  "a model's %j directs nobody",
  (words) => {
    const message = commitMessage({ title: words, summary: `Done.\n\n\n${words}`, closes: null, held: false });
    expect(message).not.toContain(words);
    expect(message.replaceAll("\u2060", "")).toContain(words);
  },
);

test.each([
  ["vendor", "vendor/a/b.js", true],
  ["/vendor/", "vendor/.hidden", true],
  ["**/*.lock", ".a/b.lock", true],
  ["vendor", "vendored.js", false],
])("the protected path %j, for a change to %j, binds: %j", (glob, path, binds) => {
  const config = resolveConfig({ pull_request: { protected_paths: [glob] } });
  expect(protection(config, [path]) !== null).toBe(binds);
});

test.each(["- fixes #<issue number>", "Closes #(issue)", "Resolves: #", "Fixes #ISSUE_NUMBER", "fixes #xxx"])(
  "a template's %j gets the issue's number",
  (blank) => {
    expect(filledIn(`${blank}\n\nThanks.`, answers)).toMatch(/(fixes|closes|resolves:) #1\n\nThanks\.$/i);
  },
);
