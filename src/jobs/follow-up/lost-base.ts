import { ExplainedError } from "../../core/errors.js";
import { dataOf } from "../../core/journal/events.js";
import { code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { treeOf } from "../../judge/trees.js";
import { type Carried, isAncestor } from "../publish/carry.js";
import type { Progress } from "../run/job.js";
import type { FixState } from "../run/state.js";
import { confirmOpen } from "./land.js";
import type { FollowUpJob } from "./record.js";

/** The latest commit that a run built the branch on, if the base has since lost it. */
export async function lostBase(
  { forge, pull, lease }: FollowUpJob,
  latest: Checkout,
  head: string,
): Promise<string | null> {
  const { repository } = latest;
  const bases = dataOf(await lease.run.earlier("start"), "start")
    // A run with no issue, such as a check, built nothing.
    .flatMap(({ issue, base }) => (issue && base.branch === pull.base ? base.commit : []));
  for (const commit of new Set(bases.reverse())) {
    if (!(await isAncestor(repository, commit, head)) || (await isAncestor(repository, commit, latest.commit)))
      continue;
    if ((await forge.foreignCommits(pull.branch, commit)).length === 0) return commit;
    throw new ExplainedError(
      `${code(pull.base)} no longer has ${commit.slice(0, 7)}, and merging this pull request would bring it back. ` +
        `Fix-Me does not rewrite people's commits, so run ${code(`git rebase --onto origin/${pull.base} ${commit.slice(0, 12)}`, 300)} on the branch, and force-push it.`,
    );
  }
  return null;
}

/** Puts one commit on the new base in place of all of Fix-Me's, and gives it. It refuses to replace anyone else's. */
export async function startAgain(
  job: FollowUpJob,
  { state }: Progress<FixState>,
  formerParent: string,
  { context, judged }: Carried,
  message: string,
): Promise<string> {
  const { forge, pull, config } = job;
  await confirmOpen(job, state);
  const { commit } = await forge.ensureBranch({
    name: pull.branch,
    parent: context.base,
    formerParent,
    tree: await treeOf(context, judged.verdict.patch),
    message,
    signOff: config.pull_request.sign_off,
  });
  return commit;
}
