import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { fixesCart } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, submitPatch, textOf } from "../../support/script.js";

const TEMPLATE = `<!-- Be brief. -->
## Description

Say what you did, as in: Fixes #7

## How has this been tested?

- [x] On a real till

## Checklist

- [ ] I have read the guide, cc @acme/docs
`;

describe("a new pull request", () => {
  needsSandbox("bubblewrap");

  test("follows the repository's template, and does without a protected file once the fixer is told", async () => {
    const undo = bash("git checkout .github/fix-me.yml");
    const app = await startApp({
      config: "pull_request: { ci: run }\n",
      script: { patch: [bash("echo 'model: x' >> .github/fix-me.yml"), ...fixesCart, undo, submitPatch()] },
    });
    app.repository.push("main", { "docs/PULL_REQUEST_TEMPLATE.md": TEMPLATE });
    await app.issue.label("fix-me");
    await app.says(/opened #2/);
    expect(app.provider.requests.map(textOf).at(-1)).toMatch(/may not change `.github\/fix-me.yml`.*protected_paths/);
    const [{ body, head }] = app.repository.pullRequests;
    expect(app.repository.git("diff", "--name-only", "main", head)).toBe("src/cart.js\ntest/empty.test.js");
    expect(body).toMatch(
      /^Fixes #1[\s\S]*Verified[\s\S]*## Description\n\n### The bug[\s\S]*tested\?\n\n### Proof[\s\S]*- \[ \] On a real till\n\n## Checklist\n\n- \[ \] I have read/,
    );
    expect(body).not.toMatch(/\[x\]|Fixes #7|Be brief|@acme|Workflows wait/);
  });
});
