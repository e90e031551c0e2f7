import { ExplainedError } from "../../core/errors.js";
import { foreignCommitsError } from "../../core/foreign-commits.js";
import {
  type Collaboration,
  type CommitRequest,
  type HistoryRequest,
  HOLD_MARKER,
} from "../../core/ports/collaboration.js";
import type { BranchRequest } from "../../core/ports/forge.js";
import { git } from "../git/command.js";
import { branchTips, fetchCommit, type Remote } from "../git/remote.js";
import { changes, treeOf } from "../git/trees.js";
import { unlessRefused } from "./faults.js";
import { commitsSince, heldCommits, type NewCommit, ownAtTip } from "./own-commits.js";
import { type GitHubProject, remoteOf } from "./project.js";
import { targetOf } from "./pull-request.js";
import { pushCommits } from "./push.js";

export async function fetchBranch(project: GitHubProject, branch: string): Promise<string | null> {
  return fetchTip(await remoteOf(project, await project.token("read")), branch);
}

export async function foreignCommits(project: GitHubProject, branch: string, base: string): Promise<string[]> {
  const tip = await fetchBranch(project, branch);
  return tip ? foreignSubjects(await project.mirror(), [base], tip) : [];
}

/** `base` is the branch that the pull request is for; null is the default one. */
export async function ensureBranch(
  project: GitHubProject,
  { name: branch, parent, formerParent, ...wanted }: BranchRequest,
  base: string | null,
): Promise<{ commit: string }> {
  const remote = await remoteOf(project, await project.token("write"));
  const commit = { ...wanted, parents: [parent], tree: await treeOf(remote.mirror, wanted.tree) };
  const tip = await fetchTip(remote, branch);
  if (tip) {
    const holds = await git(remote.mirror, ["log", "-1", "--format=%T %P", tip, "--"]);
    // A marker that is left on a pull request which is no longer held could be merged.
    const staysHeld =
      !commit.message.includes(HOLD_MARKER) && (await heldCommits(remote.mirror, parent, tip)).length > 0;
    if (holds === `${commit.tree} ${parent}` && !staysHeld) return { commit: tip };
    const subjects = await foreignSubjects(remote.mirror, formerParent ? [parent, formerParent] : [parent], tip);
    if (subjects.length > 0) throw foreignCommitsError(branch, subjects);
  }
  await refuseWorkflows(project, commit);
  const target = base ?? (await project.details()).default_branch;
  return { commit: await pushCommits(project, remote, { branch, over: tip, commits: [commit] }, target) };
}

export async function ensureCommit(
  project: GitHubProject,
  { branch, ...wanted }: CommitRequest,
): ReturnType<Collaboration["ensureCommit"]> {
  const remote = await remoteOf(project, await project.token("write"));
  const commit = { ...wanted, tree: await treeOf(remote.mirror, wanted.tree) };
  const [judged] = commit.parents;
  const tip = await fetchTip(remote, branch);
  if (tip !== judged) {
    // An earlier try may have landed, and somebody may have built on it since.
    const landed = (tip ? await commitsSince(remote.mirror, [judged], tip) : []).find(
      ({ own, tree, parents }) => own && tree === commit.tree && parents.join() === commit.parents.join(),
    );
    return landed ? { kind: "pushed", commit: landed.id } : { kind: "moved" };
  }
  await refuseWorkflows(project, commit);
  const move = { branch, over: tip, commits: [commit] };
  return { kind: "pushed", commit: await pushCommits(project, remote, move, await targetOf(project, branch)) };
}

export async function ensureHistory(
  project: GitHubProject,
  { branch, head, base, commits: wanted, signOff }: HistoryRequest,
): ReturnType<Collaboration["ensureHistory"]> {
  const remote = await remoteOf(project, await project.token("write"));
  const tip = await fetchTip(remote, branch);
  if (!tip) return { kind: "moved" };
  const present = await commitsSince(remote.mirror, [base], tip);
  const foreign = present.filter(({ own }) => !own).map(({ subject }) => subject);
  if (tip !== head) {
    // An earlier try may have landed.
    const trees = present.map(({ tree }) => tree).reverse();
    const hasLanded = trees.join() === wanted.map(({ tree }) => tree).join() && present.at(-1)?.parents.join() === base;
    return hasLanded && foreign.length === 0 ? { kind: "pushed", commit: tip } : { kind: "moved" };
  }
  if (foreign.length > 0) throw foreignCommitsError(branch, foreign);
  const commits = wanted.map((commit) => ({ ...commit, parents: [base], signOff }));
  for (const commit of commits) await refuseWorkflows(project, commit);
  const target = await targetOf(project, branch);
  return { kind: "pushed", commit: await pushCommits(project, remote, { branch, over: head, commits }, target) };
}

export async function releaseWorkflows(
  project: GitHubProject,
  { branch, head, signOff }: { branch: string; head: string; signOff: boolean },
): ReturnType<Collaboration["releaseWorkflows"]> {
  const remote = await remoteOf(project, await project.token("write"));
  const target = await targetOf(project, branch);
  const [tip, base] = [await fetchTip(remote, branch), await fetchTip(remote, target)];
  if (!tip || !base) return null;
  if (tip !== head) await fetchCommit(remote, head);
  const own = await ownAtTip(remote.mirror, base, head);
  const released = own
    .slice(0, own.findLastIndex(({ text }) => text.includes(HOLD_MARKER)) + 1)
    .map(({ tree, parents, text }) => ({ tree, parents, message: withoutHold(text), signOff }));
  const [newest] = released;
  if (!newest) return null;
  if (tip === head) {
    const move = { branch, over: head, commits: released.reverse(), reworded: true } as const;
    return { from: head, to: await pushCommits(project, remote, move, target) };
  }
  // An earlier try may have landed.
  const [current] = await ownAtTip(remote.mirror, base, tip);
  return current?.tree === newest.tree && current.text === newest.message ? { from: head, to: tip } : null;
}

/** A commit's own date says when it was made, which may be well before its push, so it serves only as a fallback. */
export async function pushedAt(project: GitHubProject, branch: string, commit: string): Promise<number> {
  const query = { ...project.name, ref: `refs/heads/${branch}`, per_page: 100 };
  const newestFirst = await project.account.api.rest.repos.listActivities(query).catch(unlessRefused);
  const push = newestFirst?.data.find(({ after }) => after === commit);
  if (push) return Date.parse(push.timestamp);
  return Date.parse(await git(await project.mirror(), ["log", "-1", "--format=%cI", "--end-of-options", commit, "--"]));
}

function withoutHold(message: string): string {
  return message.replaceAll(`\n\n${HOLD_MARKER}`, "").replaceAll(HOLD_MARKER, "").trim();
}

async function fetchTip(remote: Remote, branch: string): Promise<string | null> {
  const tip = (await branchTips(remote, [branch])).get(branch) ?? null;
  if (tip) await fetchCommit(remote, tip);
  return tip;
}

async function foreignSubjects(mirror: string, bases: string[], tip: string): Promise<string[]> {
  return (await commitsSince(mirror, bases, tip)).filter(({ own }) => !own).map(({ subject }) => subject);
}

/** A workflow that a merge takes unchanged from one of its parents is not Fix-Me's change. */
async function refuseWorkflows(project: GitHubProject, { parents, tree }: NewCommit): Promise<void> {
  if (project.account.mayEditWorkflows) return;
  const mirror = await project.mirror();
  const [first = [], ...others] = await Promise.all(
    parents.map(async (parent) => (await changes(mirror, parent, tree)).map(({ path }) => path)),
  );
  const workflow = first.find(
    (path) => path.startsWith(".github/workflows/") && others.every((paths) => paths.includes(path)),
  );
  if (!workflow) return;
  throw new ExplainedError(
    `The patch changes ${workflow}, which takes the Workflows permission that Fix-Me does not have. ` +
      "Nothing was pushed. Apply the patch yourself.",
  );
}
