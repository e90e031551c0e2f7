import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { startProvider } from "../../support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { roleOf, scripted } from "../../support/script.js";

test("`fix-me reproduce` hands over a test, a later fix reuses it, and once it passes the issue is already fixed", async () => {
  const provider = await startProvider(scripted(CART_SCRIPT));
  onTestFinished(provider.close);
  const cart = makeRepository({ ...CART, ".github/fix-me.yml": "evidence:\n  minutes: 0\n" });
  cart.git("tag", "v1.0.0");
  const [out, issue] = [scratchFolder(), join(scratchFolder(), "issue.md")];
  writeFileSync(issue, `# ${CART_ISSUE.title}\n\n${CART_ISSUE.body} I use version 1.0.\n`);
  const env = { ...provider.env, FIX_ME_DATA: scratchFolder() };
  async function run(command: string) {
    const { status, stdout } = await runCli([command, cart.dir, "--issue", issue, "--out", out, "--json"], env);
    return { status, ...JSON.parse(stdout), paid: [...new Set(provider.requests.splice(0).map(roleOf))] };
  }
  const patch = join(out, "patch.diff");

  expect(await run("reproduce")).toMatchObject({ status: 0, outcome: "reproduced", attempts: 0, paid: ["report"] });
  expect(cart.git("apply", "--numstat", patch)).toMatch(/^\d+\t0\ttest\/empty.test.js$/);

  cart.commit({ "README.md": "The base moves on.\n" });
  const fixed = await run("fix");
  expect(fixed).toMatchObject({ status: 0, outcome: "fixed" });
  expect(fixed.paid).not.toContain("report");

  cart.git("apply", "--include=src/*", patch);
  const mend = cart.commit({});
  cart.commit({ "README.md": "And on.\n" });
  expect(await run("reproduce")).toMatchObject({
    status: 1,
    outcome: "not_reproduced",
    already_fixed: { version: "v1.0.0", mended_by: mend },
    paid: ["report"],
  });
  expect(existsSync(patch)).toBe(false);
});
