import type { Issue, Remark } from "../../core/issue.js";
import { memoised } from "../../core/memo.js";
import type { ForgeReads } from "../../core/ports/forge.js";
import type { HeldRun } from "../../core/ports/held-run.js";

/** What people who may write have said since the run's issue text was taken. Commands are never among the remarks. */
export function steering(run: HeldRun, forge: Pick<ForgeReads, "mayWrite">, issue: Issue): () => Promise<Remark[]> {
  const mayWrite = memoised(1000, (author: string) => author, forge.mayWrite);
  const isKnown = ({ author, body }: Remark): boolean =>
    issue.comments.some((comment) => comment.author === author && comment.body === body);

  return async () => {
    const heard: Remark[] = [];
    for (const remark of await run.remarks()) {
      // A failure is not remembered: GitHub is asked again at the next step.
      if (!isKnown(remark) && (await mayWrite(remark.author).catch(() => false))) heard.push(remark);
    }
    return heard;
  };
}
