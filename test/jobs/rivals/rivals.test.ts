import { expect, test } from "vitest";
import { judgeRivals } from "../../../src/jobs/rivals/rivals.js";
import { testbedOf } from "../../judge/rig.js";
import { makeRepository } from "../../support/git.js";
import { CART } from "../../support/samples.js";

test("a pull request too large to hold in memory is not run", async () => {
  const project = makeRepository(CART);
  const { testbed, baselines } = await testbedOf(project);
  const head = project.commit({ "zeros.bin": new Uint8Array(51e6) });
  const [rival] = await judgeRivals(testbed, baselines, {
    forge: { fetchCommit: async () => true, pullRequestsClaiming: async () => [] },
    claimants: [{ number: 2, author: "ann", head, base: "main", draft: false, own: false }],
    reproduction: { patch: "", files: [] },
    branch: "main",
    share: 1,
    evidenceMinutes: 0,
  });
  expect(rival.trial).toEqual({ kind: "untested", why: "cannot-run", fault: expect.stringContaining("over 50 MB") });
});
