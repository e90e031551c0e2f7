import type { RestEndpointMethodTypes } from "@octokit/rest";
import { ExplainedError } from "../../core/errors.js";
import type { Person } from "../../core/ports/repository.js";
import { gitBytes } from "../git/command.js";
import { changes, entriesByPath, treeOf } from "../git/trees.js";
import { hasStatus, Overtaken, unlessMissing, unlessRefused } from "./faults.js";
import { type BranchMove, commitMessage, makeCommits, type NewCommit } from "./own-commits.js";
import type { GitHubProject } from "./project.js";

type GitData = RestEndpointMethodTypes["git"];
type TreeEntry = GitData["createTree"]["parameters"]["tree"][number];

/** GitHub could not make a signed commit, and nothing was pushed. */
export class Unsignable extends ExplainedError {}

/** Has GitHub make the commits, and so sign them, then moves the branch to the last. */
export async function pushSigned(project: GitHubProject, move: BranchMove): Promise<string> {
  // The mirror lacks the commits that GitHub makes, so each tree is sent as a change of what the first stands on.
  const parents = move.commits[0]?.parents ?? [];
  const head = await makeCommits(move.commits, async (wanted) => {
    const tree = move.reworded ? wanted.tree : await uploadTree(project, { ...wanted, parents }).catch(unlessRefused);
    if (tree === null) throw impossible("GitHub would not take the files through its API");
    if (tree !== wanted.tree) throw impossible("the tree that GitHub built is not the one that was tested");
    const commit = await createCommit(project, wanted).catch(unlessRefused);
    if (!commit || commit.verification?.verified === false) throw impossible("GitHub would not sign the commit");
    return commit.sha;
  });
  await moveBranch(project, move, head);
  return head;
}

function impossible(cause: string): Unsignable {
  return new Unsignable(
    `The repository demands signed commits, and ${cause}. Nothing was pushed. ` +
      "Apply the patch and sign it yourself, or exempt Fix-Me from that rule.",
  );
}

async function uploadTree(project: GitHubProject, { parents, tree }: NewCommit): Promise<string> {
  // A merge differs less from the base that it brings in than from the branch.
  const parent = parents.at(-1) ?? "";
  const { account, name } = project;
  const mirror = await project.mirror();
  const files = await entriesByPath(mirror, tree);
  const entries: TreeEntry[] = [];
  for (const { path, mode } of await changes(mirror, parent, tree)) {
    const sha = files.get(path)?.id ?? null;
    const type = mode === "160000" ? "commit" : "blob";
    if (sha && type === "blob") {
      const content = (await gitBytes(mirror, ["cat-file", "blob", sha])).toString("base64");
      await account.api.rest.git.createBlob({ ...name, content, encoding: "base64" });
    }
    entries.push({ path, mode: mode as TreeEntry["mode"], type, sha });
  }
  const base_tree = await treeOf(mirror, parent);
  return (await account.api.rest.git.createTree({ ...name, base_tree, tree: entries })).data.sha;
}

/** GitHub signs only when it chooses the author itself, so a sign-off may have to follow its choice. */
async function createCommit(
  { account, name }: GitHubProject,
  request: NewCommit,
): Promise<GitData["createCommit"]["response"]["data"]> {
  const { tree, parents, signOff } = request;
  const signedOffBy = (author: Person): Promise<GitData["createCommit"]["response"]> =>
    account.api.rest.git.createCommit({ ...name, tree, parents, message: commitMessage(request, author) });
  const expected = (await account.identity()).author;
  const { data } = await signedOffBy(expected);
  const { author = expected } = data;
  const matches = author.name === expected.name && author.email === expected.email;
  return matches || !signOff ? data : (await signedOffBy(author)).data;
}

/** The REST API has no lease, so the branch is read again at the last moment. */
async function moveBranch(
  { account, name }: GitHubProject,
  { branch, over, commits }: BranchMove,
  sha: string,
): Promise<void> {
  const { git } = account.api.rest;
  const ref = `heads/${branch}`;
  if (over === null) {
    await git.createRef({ ...name, ref: `refs/${ref}`, sha }).catch((error) => {
      throw hasStatus(error, 422) && /already exists/i.test(error.message) ? new Overtaken(error.message) : error;
    });
    return;
  }
  const current = await git.getRef({ ...name, ref }).catch(unlessMissing);
  if (current?.data.object.sha !== over) throw new Overtaken(`${branch} has moved`);
  await git.updateRef({ ...name, ref, sha, force: commits[0]?.parents[0] !== over }).catch((error) => {
    throw hasStatus(error, 422) && /fast.forward/i.test(error.message) ? new Overtaken(error.message) : error;
  });
}
