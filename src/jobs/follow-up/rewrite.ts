import type { Judged } from "../../agents/judging/revision.js";
import type { JudgingContext, RunContext } from "../../agents/loop/context.js";
import { ExplainedError } from "../../core/errors.js";
import { code } from "../../core/markdown/safe.js";
import { type BranchCommit, type HistoryRequest, HOLD_MARKER } from "../../core/ports/collaboration.js";
import { count } from "../../core/text.js";
import { treeOf } from "../../judge/trees.js";
import { commitMessage, trailersOf } from "../publish/commit.js";
import { worded } from "../run/notes.js";
import type { FollowUpRun } from "./change.js";
import { confirmOpen, type Landed, NOBODY } from "./land.js";
import type { FollowUpJob } from "./record.js";

/** Why `/fix-me rebase` cannot be done, or null. It is found out before anything is set up. */
export async function whyNotRebase({ forge, pull, lease }: FollowUpJob): Promise<string | null> {
  const { commit: base } = await forge.checkout(pull.base, lease.signal);
  const head = await forge.fetchBranch(pull.branch);
  const foreign = head ? (await forge.commitsBetween(base, head)).filter(({ own }) => !own) : [];
  if (foreign.length === 0) return null;
  return (
    `**Fix-Me did not rebase,** because it never rewrites people's commits, and the branch has ${count(foreign.length, "such commit")}.\n\n` +
    `**Next:** comment \`/fix-me retry\` to have ${code(pull.base)} merged in instead, or rebase the branch yourself.`
  );
}

/** The message of one commit that holds the whole pull request. */
export function wholeMessage({ job, history, facts, state }: FollowUpRun, defaultModel: string | null): string {
  const { pull, issue, config } = job;
  const isRetitled = pull.title !== (history.latest?.wording?.title ?? pull.title);
  return commitMessage({
    title: isRetitled ? pull.title : (facts.wording?.title ?? pull.title),
    summary: facts.wording?.summary ?? "",
    closes: issue.number,
    held: state.isHeld,
    trailers: trailersOf(config, defaultModel),
  });
}

/**
 * Puts the judged tree on the branch in place of Fix-Me's commits, for a rebase or to keep to a limit on commits.
 * Null when one more commit is what is wanted.
 */
export async function rewrite(
  run: FollowUpRun,
  context: RunContext,
  head: string,
  judged: Judged,
): Promise<(Omit<Landed, "revisionBase"> & { replaces: "rebased" | "squashed" }) | null> {
  const { job, facts, state, journal } = run;
  const { forge, pull, rebase, config } = job;
  const { repository, base } = context;
  const limit = facts.said?.commit_limit || Infinity;
  if (!rebase && limit === Infinity) return null;
  const present = await forge.commitsBetween(base, head);
  if (!rebase && present.length < limit) return null;
  if (!rebase && present.some(({ own }) => !own)) {
    run.note(
      worded(
        `The branch is over the limit of ${count(limit, "commit")}. It has people's commits, so Fix-Me leaves the squash to them.`,
      ),
    );
    return null;
  }

  const tree = await treeOf(context, judged.verdict.patch);
  const replayed = rebase && !rebase.squash ? await replay(context, present) : null;
  const isReplayed =
    replayed?.at(-1)?.tree === tree && (!state.isHeld || replayed.at(-1)?.message.includes(HOLD_MARKER));
  const commits = isReplayed && replayed ? replayed : [{ tree, message: wholeMessage(run, context.defaultModel) }];
  const replaces = commits.length === 1 && present.length + Number(!rebase) > 1 && !isReplayed ? "squashed" : "rebased";
  const landed = { head, judged, changes: await repository.changes(head, tree), replaces } as const;
  if (!facts.merging && landed.changes.length === 0 && commits.length === present.length)
    return { ...landed, commit: head };
  if (replaces === "squashed" && rebase && !rebase.squash)
    run.note(worded("The commits could not be moved one by one as they were, so they became one."));

  run.update({ stage: "publish" });
  const pushed = await journal.step("push", "push/rewritten", async () => {
    await confirmOpen(job, state);
    const signOff = config.pull_request.sign_off;
    const result = await forge.ensureHistory({ branch: pull.branch, head, base, commits, signOff });
    return result.kind === "pushed" ? result : { ...result, head: null };
  });
  if (pushed.kind === "pushed") return { ...landed, commit: pushed.commit };
  throw new ExplainedError(
    "Somebody pushed to the branch meanwhile. Their commits are untouched, and nothing was pushed.",
  );
}

/** Each commit's change on top of the base, oldest first and without merges, as `git rebase` has it. Null at a conflict. */
async function replay(
  { repository, base }: JudgingContext,
  newestFirst: BranchCommit[],
): Promise<HistoryRequest["commits"] | null> {
  const commits: HistoryRequest["commits"] = [];
  let tip = await repository.treeOf(base);
  for (const { id, parents, text } of newestFirst.toReversed().filter((commit) => commit.parents.length === 1)) {
    // With the commit's own parent as their ancestor, the merge takes just its change.
    const ours = await repository.commit({ tree: tip, parents, message: "Rebase", author: NOBODY });
    const { tree, conflicts } = await repository.merge(ours, id);
    if (conflicts.length > 0) return null;
    if (tree !== tip) commits.push({ tree, message: text });
    tip = tree;
  }
  return commits;
}
