import { paragraphs } from "../../core/markdown/layout.js";
import type { CiResult, Collaboration } from "../../core/ports/collaboration.js";
import { heldOn } from "../errands/release.js";
import { AWAITING_CI, CHECK_NAME, UNTESTED_REGION } from "../publish/check.js";
import { hasBanner } from "../publish/hold.js";
import { withRegions } from "../publish/regions.js";
import { codeList } from "../publish/sections.js";
import { byLikelihood, ranTests } from "./test-jobs.js";

const MOST_LOGS = 10;

/**
 * Completes a proof that lacked only time, once the repository's own tests have passed on that very commit.
 * Fix-Me's check on the commit says whether that is awaited. It is written last, so a try that is cut short is
 * finished by the next, and one that is finished is never repeated. Gives whether the pull request was promoted.
 */
export async function ensurePromoted(
  forge: Collaboration,
  { number, commit }: { number: number; commit: string },
  wantsDraft: () => Promise<boolean>,
): Promise<boolean> {
  const check = await forge.readCheck(commit, CHECK_NAME);
  if (check?.title !== AWAITING_CI) return false;
  const results = await forge.readCi(commit);
  // A job that waits for another has no check yet. Only its workflow shows that more is to come.
  const hasPassed = ({ state }: Pick<CiResult, "state">): boolean => state === "passed" || state === "skipped";
  if (!results.every(hasPassed) || !(await forge.readWorkflowRuns(commit)).every(hasPassed)) return false;
  const jobs = await testJobsAmong(forge, results);
  if (jobs.length === 0) return false;

  const pull = await forge.readPullRequest(number);
  if (!pull?.own || pull.state !== "open" || pull.head !== commit) return false;
  // A held pull request waits for a person, whatever CI outside Actions may say of it.
  if (hasBanner(pull) || (await heldOn(forge, pull)).length > 0) return false;
  const passed = `the repository's own ${codeList(jobs, 5)} passed on ${commit.slice(0, 7)}`;
  const line = `✅ **Verified, with the repository's CI.** The reproduction went from failing to passing. Fix-Me had no time for all the tests that the patch could affect, and ${passed}.`;
  const draft = pull.draft && (await wantsDraft());
  const body = withRegions(pull.body, { [UNTESTED_REGION]: line });
  await forge.ensurePullRequest({ ...pull, body, draft, reviewer: null });

  const skipped = results.filter(({ state }) => state === "skipped").map(({ name }) => name);
  const news = paragraphs(
    draft
      ? `**The tests have passed:** ${passed}. The settings do not let Fix-Me mark it ready.`
      : `**Ready for review:** ${passed}, and no check failed.`,
    "Fix-Me had time for only part of the tests that the patch could affect. It relies on CI for the rest, and has not seen which tests CI ran.",
    skipped.length > 0 && `Skipped or neutral in CI: ${codeList(skipped, 8)}.`,
  );
  await forge.ensureComment({ key: `promoted-${commit}`, body: news, on: pull });
  const summary = withRegions(check.summary, { [UNTESTED_REGION]: line });
  await forge.ensureCheck({ ...check, conclusion: "success", title: "Verified, with the repository's CI", summary });
  return true;
}

async function testJobsAmong(forge: Collaboration, results: CiResult[]): Promise<string[]> {
  const passed = byLikelihood(results.filter(({ state }) => state === "passed")).slice(0, MOST_LOGS);
  const logs = await Promise.all(passed.map(({ job }) => (job === null ? null : forge.readJobLog(job))));
  return [...new Set(passed.filter((each, index) => ranTests(each, logs[index] ?? null)).map(({ name }) => name))];
}
