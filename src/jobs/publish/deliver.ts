import type { RunContext } from "../../agents/context.js";
import { treeOf } from "../../agents/trees.js";
import { foreignCommitsError } from "../../core/foreign-commits.js";
import type { Forge } from "../../core/ports/forge.js";
import { Interrupted, withdrawal } from "../../core/run.js";
import type { Job } from "../conduct.js";
import type { Lease } from "../lease.js";
import type { Conclusion, Story } from "../story.js";
import { showVerdict } from "./check.js";
import { commitMessage } from "./commit.js";
import { isDraft, renderPullRequest } from "./pull-request.js";

type Patched = Extract<Conclusion, { attempt: unknown }>;

export async function refuseForeignCommits(forge: Forge, branch: string, base: string): Promise<void> {
  const subjects = await forge.foreignCommits(branch, base);
  if (subjects.length > 0) throw foreignCommitsError(branch, subjects);
}

/** Throws if the run was cancelled or lost. A fix that is in hand is published even if the minutes have just run out. */
export async function confirmWanted(lease: Lease): Promise<void> {
  await lease.renew();
  const { reason } = lease.signal;
  if (reason instanceof Interrupted && reason.interruption.kind !== "capped") throw reason;
}

/** Pushes the very tree that was judged, and opens or updates its pull request. */
export async function deliver(
  { forge, lease }: Job,
  context: RunContext,
  story: Story,
  conclusion: Patched,
): Promise<Conclusion> {
  const { config, issue, base } = context;
  const { attempt, title } = conclusion;
  const { trigger } = lease.run;
  await confirmWanted(lease);
  const reason = withdrawal(await forge.readIssue(), trigger);
  if (reason) return { outcome: "cancelled", reason };

  const { branch } = story;
  const { commit } = await forge.ensureBranch({
    name: branch,
    parent: base,
    tree: await treeOf(context, attempt.verdict.patch),
    message: commitMessage({
      title,
      summary: attempt.summary ?? "",
      closes: issue.number,
      held: story.release !== null,
    }),
    signOff: config.pull_request.sign_off,
  });
  await showVerdict(forge, commit, attempt.verdict, base);
  const pullRequest = await forge.ensurePullRequest({
    branch,
    base: story.base?.branch ?? "",
    title,
    body: renderPullRequest(story, attempt, branch),
    draft: isDraft(config, attempt.verdict),
    reviewer: trigger.kind === "command-line" ? null : trigger.sender,
  });
  return { ...conclusion, pullRequest };
}
