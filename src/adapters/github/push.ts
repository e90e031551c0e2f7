import { ExplainedError } from "../../core/errors.js";
import { GitError } from "../git/command.js";
import { push, type Remote } from "../git/remote.js";
import { gitRepository } from "../git/repository.js";
import { unlessRefused } from "./faults.js";
import { type BranchMove, commitMessage, makeCommits } from "./own-commits.js";
import type { Project } from "./project.js";
import { pushSigned } from "./signed-commit.js";

const WANTS_SIGNATURE = /signature|\b(un)?signed\b(?![- ]off)/i;

/** Gives the branch's new head. `base` is the branch that its pull request is for. */
export async function pushCommits(project: Project, remote: Remote, move: BranchMove, base: string): Promise<string> {
  // An unsigned commit could not be merged into a base that demands signatures, even where it could be pushed.
  const demands = await Promise.all([move.branch, base].map((branch) => demandsSignatures(project, branch)));
  const unsigned = demands.includes(true) ? null : await pushUnsigned(project, remote, move);
  return unsigned ?? pushSigned(project, move);
}

/** Only rulesets show here. Older branch protection makes itself known by refusing the push. */
async function demandsSignatures({ account, name }: Project, branch: string): Promise<boolean> {
  const rules = await account.api.rest.repos.getBranchRules({ ...name, branch, per_page: 100 }).catch(unlessRefused);
  return Array.isArray(rules?.data) && rules.data.some(({ type }) => type === "required_signatures");
}

/** Null when it is refused for want of a signature. */
async function pushUnsigned(project: Project, remote: Remote, move: BranchMove): Promise<string | null> {
  const { author } = await project.account.identity();
  const head = await makeCommits(move.commits, (commit) =>
    gitRepository(remote.mirror).commit({ ...commit, message: commitMessage(commit, author), author }),
  );
  try {
    await push(remote, head, move.branch, move.over);
    return head;
  } catch (error) {
    if (!(error instanceof GitError) || !/remote rejected(?!.*failed to update ref)/.test(error.output)) throw error;
    // The repository's name could hold any word.
    const reason = error.output.replaceAll(project.fullName, "");
    if (WANTS_SIGNATURE.test(reason)) return null;
    throw new ExplainedError(`GitHub refused the push to ${move.branch}: ${refusal(reason, move.branch)}`, {
      output: error.output,
    });
  }
}

function refusal(reason: string, branch: string): string {
  if (/without `?workflows?`? (permission|scope)/.test(reason)) {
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
