import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import { CHECK_NAME } from "../publish/check.js";

/** `/fix-me ci`. It lets workflows run on the code that stood at the time of the comment, and on no other. */
export async function release(
  forge: Collaboration,
  { number, branch, head }: PullRequestState,
  { at, signOff }: { at: number; signOff: boolean },
): Promise<string> {
  const changed = `**Fix-Me released nothing:** #${number} has changed since your comment. Read the new commit, then comment \`/fix-me ci\` again.`;
  if ((await forge.pushedAt(branch, head)) > at) return changed;
  const check = await forge.readCheck(head, CHECK_NAME);
  const released = await forge.releaseWorkflows(branch, head, signOff);
  if (!released)
    return (await forge.fetchBranch(branch)) === head ? `Fix-Me holds no workflows on #${number}.` : changed;
  if (check) await forge.ensureCheck({ ...check, commit: released.to });
  return `**Fix-Me released the workflows** on #${number}. ${released.from.slice(0, 7)} is now ${released.to.slice(0, 7)}, with the same files.`;
}
