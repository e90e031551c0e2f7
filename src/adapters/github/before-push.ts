import { ExplainedError, Outage } from "../../core/errors.js";
import { code } from "../../core/markdown/safe.js";
import { HOLD_MARKER } from "../../core/ports/collaboration.js";
import type { Checkout } from "../../core/ports/forge.js";
import { spellingsOf } from "../../core/run.js";
import { GitError } from "../git/command.js";
import { branchTips, push, type Remote, rehearsePush } from "../git/remote.js";
import { ARCHIVED, Hiccup, isPassing, unlessRefused } from "./faults.js";
import { commitMessage } from "./own-commits.js";
import { type GitHubProject, remoteOf } from "./project.js";
import { WORKFLOW_REFUSAL, WORKFLOW_TIME_OUT } from "./push.js";
import { rulesOn } from "./rules.js";

/** A name that is in use comes first, so that a retry finds its branch after the obstacle has gone. */
export async function branchName(project: GitHubProject, usual: string): Promise<string> {
  const names = spellingsOf(usual);
  const folderOf = (name: string): string => name.slice(0, name.indexOf("/"));
  const remote = await remoteOf(project, await project.token("read"));
  const tips = await branchTips(
    remote,
    names.flatMap((name) => [name, folderOf(name), `${name}/*`]),
  );
  const isFree = (name: string): boolean =>
    !tips.has(folderOf(name)) && ![...tips.keys()].some((other) => other.startsWith(`${name}/`));
  const name = names.find((each) => tips.has(each)) ?? names.find(isFree);
  if (name) return name;
  throw new ExplainedError(
    `Git cannot make the branch ${code(usual)} beside ${[...tips.keys()]
      .slice(0, 5)
      .map((other) => code(other))
      .join(", ")}. Rename one of those.`,
  );
}

export async function checkPush(project: GitHubProject, branch: string, base: Checkout): Promise<void> {
  const { account, name } = project;
  const blocked = (cause: string): Outage =>
    new Outage(`Fix-Me could not push a fix: ${cause}`, { of: "repository", needsMending: true });
  if ((await project.details()).archived) throw blocked(ARCHIVED);
  const missing = (await account.missingPermissions?.(name)) ?? [];
  if (missing.length > 0) {
    const permissions = missing.map((permission) => permission.replace("_", " ")).join(" and ");
    throw blocked(`the App may not write to ${permissions}. An owner can grant that in the installation's settings.`);
  }

  const remote = await remoteOf(project, await project.token("write"));
  await rehearsePush(remote, base.commit, branch);
  const isNew = !(await branchTips(remote, [branch])).has(branch);
  const advice = `An admin can exempt Fix-Me, or its branches, from that ruleset.`;
  if (await isForbidden(project, branch, isNew ? ["creation"] : ["update", "pull_request"])) {
    if (isNew) throw blocked(`a ruleset forbids creating ${code(branch)}. ${advice}`);
    // Runs on other issues can still make their branches, so they are not held up.
    throw new ExplainedError(`A ruleset forbids pushing to ${code(branch)}. ${advice}`);
  }
  if (isNew && !account.mayEditWorkflows) await checkWorkflows(project, remote, branch, base);
}

/** Rules are listed whether or not the caller may bypass them. */
async function isForbidden(project: GitHubProject, branch: string, types: string[]): Promise<boolean> {
  const { account, name } = project;
  for (const { type, ruleset_id } of await rulesOn(project, branch)) {
    if (!types.includes(type)) continue;
    const ruleset =
      ruleset_id && (await account.api.rest.repos.getRepoRuleset({ ...name, ruleset_id }).catch(unlessRefused));
    if (!ruleset || ["never", "pull_requests_only"].includes(ruleset.data.current_user_can_bypass ?? "")) return true;
  }
  return false;
}

/**
 * GitHub may take a new branch for a change to workflows when its own differ from the default branch's. Only a push
 * tells whether it will, so an empty commit that starts no workflow is pushed, and deleted again.
 */
async function checkWorkflows(project: GitHubProject, remote: Remote, branch: string, base: Checkout): Promise<void> {
  const { repository, commit, trustedCommit } = base;
  const { default_branch } = await project.details();
  if (base.branch === default_branch) return;
  const changes = await repository.changes(trustedCommit, commit);
  if (!changes.some(({ path }) => path.startsWith(".github/workflows/"))) return;

  const { author } = await project.account.identity();
  const text = `Check that this branch can be pushed\n\n${HOLD_MARKER}`;
  const empty = { tree: await repository.treeOf(commit), parents: [commit], message: text, signOff: false };
  const trial = await repository.commit({ ...empty, message: commitMessage(empty, author), author });
  try {
    await push(remote, trial, branch, null);
    await push(remote, null, branch, trial);
  } catch (error) {
    if (!(error instanceof GitError) || isPassing(error)) throw error;
    if (WORKFLOW_TIME_OUT.test(error.output)) throw new Hiccup(error.output);
    // Any other rule may have refused only this commit. If it was the deletion, the fix will replace the commit.
    if (!WORKFLOW_REFUSAL.test(error.output)) return;
    throw new ExplainedError(
      `GitHub lets the App start no branch from ${code(base.branch)}, because its workflows differ from those of ${code(default_branch)}. ` +
        "Bring `.github/workflows` there up to date, or run `fix-me fix URL --pr` with a token that may change workflows.",
      { output: error.output },
    );
  }
}
