import type { RunContext } from "../../agents/context.js";
import { treeOf } from "../../agents/trees.js";
import { commitBody } from "../../core/conventions.js";
import { ExplainedError } from "../../core/errors.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { Forge } from "../../core/ports/forge.js";
import { Interrupted, withdrawal } from "../../core/run.js";
import type { Job } from "../resolve.js";
import type { Conclusion, Story } from "../story.js";
import { renderPullRequest } from "./pull-request.js";
import { codeList } from "./sections.js";

type Patched = Extract<Conclusion, { attempt: unknown }>;

export async function refuseForeignCommits(forge: Forge, branch: string, base: string): Promise<void> {
  const subjects = await forge.foreignCommits(branch, base);
  if (subjects.length === 0) return;
  const which = codeList(subjects, 3);
  throw new ExplainedError(
    `${code(branch)} holds somebody else's commits (${which}), which Fix-Me will not overwrite. Merge that work, or rename or delete the branch.`,
  );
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
  await lease.renew();
  // A fix that is in hand is published even if the minutes have just run out.
  if (lease.signal.reason instanceof Interrupted && lease.signal.reason.interruption.kind !== "capped")
    throw lease.signal.reason;
  const reason = withdrawal(await forge.readIssue(), trigger);
  if (reason) return { outcome: "cancelled", reason };

  const { branch } = story;
  const message = paragraphs(
    title,
    commitBody(attempt.summary ?? ""),
    issue.number !== null && `Fixes #${issue.number}`,
  );
  const tree = await treeOf(context, attempt.verdict.patch);
  await forge.ensureBranch({ name: branch, parent: base, tree, message, signOff: config.pull_request.sign_off });
  const { draft } = config.pull_request;
  const pullRequest = await forge.ensurePullRequest({
    branch,
    base: story.base?.branch ?? "",
    title,
    body: renderPullRequest(story, attempt, branch),
    draft: conclusion.outcome === "unverified" ? draft !== false : draft === true,
    reviewer: trigger.kind === "command-line" ? null : trigger.sender,
  });
  return { ...conclusion, pullRequest };
}
