import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { Store } from "../../core/ports/store.js";
import { issueOfBranch } from "../../core/run.js";

/** Records a pull request as open. The record is dated zero, so that any webhook's record overrules it. */
export async function recordOpen(store: Store, repository: string, number: number, branch: string): Promise<void> {
  const issue = issueOfBranch(branch);
  if (issue) await store.recordPullRequest({ repository, number, issue, state: "open", at: 0 });
}

/** Makes up for webhooks that were lost. Gives Fix-Me's open pull requests. */
export async function reconcile(store: Store, forge: Collaboration, repository: string): Promise<PullRequestState[]> {
  const recorded = await store.pullRequests(repository, "open");
  const open = await forge.openPullRequests();
  for (const { number, branch } of open) {
    if (!recorded.some((record) => record.number === number)) await recordOpen(store, repository, number, branch);
  }
  for (const record of recorded) {
    if (open.some(({ number }) => number === record.number)) continue;
    const state = (await forge.readPullRequest(record.number))?.state ?? "closed";
    // A merge counts in the month in which it is found. No webhook needs to overrule it, since nothing follows a merge.
    await store.recordPullRequest({ ...record, state, ...(state === "merged" && { at: Date.now() }) });
  }
  return open;
}
