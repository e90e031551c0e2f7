import type { RestEndpointMethodTypes } from "@octokit/rest";
import { ExplainedError } from "../../core/errors.js";
import type { BranchRequest } from "../../core/ports/forge.js";
import type { Person } from "../../core/ports/repository.js";
import { gitBytes } from "../git/command.js";
import { changes, entriesByPath, treeOf } from "../git/trees.js";
import { hasStatus, Overtaken, unlessMissing, unlessRefused } from "./faults.js";
import { commitMessage } from "./own-commits.js";
import type { Project } from "./project.js";

type GitData = RestEndpointMethodTypes["git"];
type TreeEntry = GitData["createTree"]["parameters"]["tree"][number];

/** Has GitHub make the commit, and so sign it, then moves the branch from `over` to it. */
export async function pushSigned(project: Project, request: BranchRequest, over: string | null): Promise<string> {
  const tree = await uploadTree(project, request).catch(unlessRefused);
  if (tree === null) throw impossible("GitHub would not take the files through its API");
  if (tree !== request.tree) throw impossible("the tree that GitHub built is not the one that was tested");
  const commit = await createCommit(project, request).catch(unlessRefused);
  if (!commit || commit.verification?.verified === false) throw impossible("GitHub would not sign the commit");
  await moveBranch(project, request.name, over, commit.sha);
  return commit.sha;
}

function impossible(cause: string): ExplainedError {
  return new ExplainedError(
    `The repository demands signed commits, and ${cause}. Nothing was pushed. ` +
      "Apply the patch and sign it yourself, or exempt Fix-Me from that rule.",
  );
}

async function uploadTree(project: Project, { parent, tree }: BranchRequest): Promise<string> {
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
  { account, name }: Project,
  request: BranchRequest,
): Promise<GitData["createCommit"]["response"]["data"]> {
  const { tree, parent, signOff } = request;
  const signedOffBy = (author: Person): Promise<GitData["createCommit"]["response"]> =>
    account.api.rest.git.createCommit({ ...name, tree, parents: [parent], message: commitMessage(request, author) });
  const expected = (await account.identity()).author;
  const { data } = await signedOffBy(expected);
  const { author = expected } = data;
  const matches = author.name === expected.name && author.email === expected.email;
  return matches || !signOff ? data : (await signedOffBy(author)).data;
}

/** The REST API has no lease, so the branch is read again at the last moment. */
async function moveBranch({ account, name }: Project, branch: string, over: string | null, sha: string): Promise<void> {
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
  await git.updateRef({ ...name, ref, sha, force: true });
}
