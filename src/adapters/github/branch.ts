import { ExplainedError } from "../../core/errors.js";
import type { BranchRequest } from "../../core/ports/forge.js";
import { GitError, git } from "../git/command.js";
import { branchTips, fetchCommit, push, type Remote } from "../git/remote.js";
import { gitRepository } from "../git/repository.js";
import { changes, treeOf } from "../git/trees.js";
import { unlessRefused } from "./faults.js";
import { commitMessage, commitsSince } from "./own-commits.js";
import { type Project, remoteOf } from "./project.js";
import { pushSigned } from "./signed-commit.js";

const WANTS_SIGNATURE = /signature|\b(un)?signed\b(?![- ]off)/i;

export async function foreignCommits(project: Project, branch: string, base: string): Promise<string[]> {
  const remote = await remoteOf(project, await project.token("read"));
  const tip = await fetchTip(remote, branch);
  return tip ? foreignSubjects(remote, base, tip) : [];
}

/** `base` is the branch that the pull request is for; null is the default one. */
export async function ensureBranch(
  project: Project,
  wanted: BranchRequest,
  base: string | null,
): Promise<{ commit: string }> {
  const remote = await remoteOf(project, await project.token("write"));
  const request = { ...wanted, tree: await treeOf(remote.mirror, wanted.tree) };
  const tip = await fetchTip(remote, request.name);
  if (tip) {
    const holds = await git(remote.mirror, ["log", "-1", "--format=%T %P", tip, "--"]);
    if (holds === `${request.tree} ${request.parent}`) return { commit: tip };
    await refuseToOverwrite(remote, request, tip);
  }
  if (!project.account.mayEditWorkflows) await refuseWorkflows(remote, request);

  // An unsigned commit could not be merged into a base that demands signatures, even where it could be pushed.
  const branches = [request.name, base ?? (await project.details()).default_branch];
  const demands = await Promise.all(branches.map((branch) => demandsSignatures(project, branch)));
  const unsigned = demands.includes(true) ? null : await pushUnsigned(project, remote, request, tip);
  return { commit: unsigned ?? (await pushSigned(project, request, tip)) };
}

async function fetchTip(remote: Remote, branch: string): Promise<string | null> {
  const tip = (await branchTips(remote, [branch])).get(branch) ?? null;
  if (tip) await fetchCommit(remote, tip);
  return tip;
}

async function foreignSubjects({ mirror }: Remote, base: string, tip: string): Promise<string[]> {
  return (await commitsSince(mirror, base, tip)).filter(({ own }) => !own).map(({ subject }) => subject);
}

async function refuseToOverwrite(remote: Remote, { name, parent }: BranchRequest, tip: string): Promise<void> {
  const subjects = await foreignSubjects(remote, parent, tip);
  if (subjects.length === 0) return;
  throw new ExplainedError(
    `The branch ${name} has commits that are not Fix-Me's, so it was left as it is. ` +
      "Merge, rename or delete the branch, then try again.",
    { output: subjects.join("\n") },
  );
}

async function refuseWorkflows({ mirror }: Remote, { parent, tree }: BranchRequest): Promise<void> {
  const workflow = (await changes(mirror, parent, tree)).find(({ path }) => path.startsWith(".github/workflows/"));
  if (!workflow) return;
  throw new ExplainedError(
    `The patch changes ${workflow.path}, which takes the Workflows permission that Fix-Me does not have. ` +
      "Nothing was pushed. Apply the patch yourself.",
  );
}

/** Only rulesets show here. Older branch protection makes itself known by refusing the push. */
async function demandsSignatures({ account, name }: Project, branch: string): Promise<boolean> {
  const rules = await account.api.rest.repos.getBranchRules({ ...name, branch, per_page: 100 }).catch(unlessRefused);
  return Array.isArray(rules?.data) && rules.data.some(({ type }) => type === "required_signatures");
}

/** Null when it is refused for want of a signature. */
async function pushUnsigned(
  project: Project,
  remote: Remote,
  request: BranchRequest,
  tip: string | null,
): Promise<string | null> {
  const { author } = await project.account.identity();
  const message = commitMessage(request, author);
  const commit = await gitRepository(remote.mirror).commit({
    tree: request.tree,
    parents: [request.parent],
    message,
    author,
  });
  try {
    await push(remote, commit, request.name, tip);
    return commit;
  } catch (error) {
    if (!(error instanceof GitError) || !/remote rejected(?!.*failed to update ref)/.test(error.output)) throw error;
    // The repository's name could hold any word.
    const reason = error.output.replaceAll(project.fullName, "");
    if (WANTS_SIGNATURE.test(reason)) return null;
    throw new ExplainedError(`GitHub refused the push to ${request.name}: ${refusal(reason, request.name)}`, {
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
