import { evidenceOfChange } from "../../../src/core/evidence.js";
import { judgeChange, VERIFY_OUTCOMES } from "../../../src/jobs/verify/judge-change.js";
import { type Judging, testbedOf } from "../../judge/rig.js";
import { makeRepository } from "../../support/git.js";
import type { Files } from "../../support/github/work-tree.js";

/** The outcome, the tests that prove the change, the findings, and each broken test after a `!`. */
export async function verified(base: Files, change: Files, judging?: Judging) {
  const project = makeRepository(base);
  const { testbed, baselines } = await testbedOf(project, judging);
  const { verdict } = await judgeChange(testbed, baselines, { head: project.commit(change) });
  const { now_passing = [], broken = [] } = verdict.measurements ? evidenceOfChange(verdict.measurements) : {};
  const said = verdict.findings.map(({ text }) => text).join(" ");
  return `${VERIFY_OUTCOMES[verdict.result]} [${now_passing.join()}] ${said}${broken.map((id) => ` !${id}`).join("")}`;
}
