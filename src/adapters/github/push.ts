import { ExplainedError } from "../../core/errors.js";
import { GitError } from "../git/command.js";
import { push, type Remote } from "../git/remote.js";
import { gitRepository } from "../git/repository.js";
import { Hiccup, isPassing } from "./faults.js";
import { type BranchMove, commitMessage, makeCommits } from "./own-commits.js";
import type { GitHubProject } from "./project.js";
import { demandsSignatures } from "./rules.js";
import { pushSigned, Unsignable } from "./signed-commit.js";

export const WORKFLOW_REFUSAL = /without `?workflows?`? (permission|scope)/;
/** In a large repository. The same push may then succeed. */
export const WORKFLOW_TIME_OUT = /Unable to determine if workflow can be created or updated/i;
const WANTS_SIGNATURE = /signature|\b(un)?signed\b(?![- ]off)/i;

/** Gives the branch's new head. `base` is the branch that its pull request is for. */
export async function pushCommits(
  project: GitHubProject,
  remote: Remote,
  move: BranchMove,
  base: string,
): Promise<string> {
  const demand = await demandsSignatures(project, move.branch, base);
  if (demand === "yes") return pushSigned(project, move);
  const signed = demand === "perhaps" ? await pushSigned(project, move).catch(unlessUnsignable) : null;
  // Classic protection of the branch itself makes itself known by refusing the push.
  return signed ?? (await pushUnsigned(project, remote, move)) ?? pushSigned(project, move);
}

function unlessUnsignable(error: unknown): null {
  if (error instanceof Unsignable) return null;
  throw error;
}

/** Null when it is refused for want of a signature. */
async function pushUnsigned(project: GitHubProject, remote: Remote, move: BranchMove): Promise<string | null> {
  const { author } = await project.account.identity();
  const head = await makeCommits(move.commits, (commit) =>
    gitRepository(remote.mirror).commit({ ...commit, message: commitMessage(commit, author), author }),
  );
  try {
    await push(remote, head, move.branch, move.over);
    return head;
  } catch (error) {
    if (!(error instanceof GitError) || isPassing(error) || !error.output.includes("remote rejected")) throw error;
    if (WORKFLOW_TIME_OUT.test(error.output) || /failed to update ref|\(failure\)/.test(error.output))
      throw new Hiccup(error.output);
    // The repository's name could hold any word.
    const reason = error.output.replaceAll(project.fullName, "");
    if (WANTS_SIGNATURE.test(reason)) return null;
    throw new ExplainedError(`GitHub refused the push to ${move.branch}: ${refusal(reason, move.branch)}`, {
      output: error.output,
    });
  }
}

function refusal(reason: string, branch: string): string {
  if (WORKFLOW_REFUSAL.test(reason)) {
    return (
      "it counts as a change to .github/workflows, which takes the Workflows permission. " +
      "If the patch changes no workflow, try again from the newest commit; otherwise apply it yourself."
    );
  }
  if (/GH006|GH013|protected branch|rule violation/i.test(reason)) {
    return `branch protection or a ruleset forbids it. Let Fix-Me push and force-push to ${branch}, then try again.`;
  }
  return "a hook or policy on the server declined it. Meet the rule that it names, or exempt Fix-Me, then try again.";
}
