import { join } from "node:path";
import { APP } from "../credentials.js";
import { type Call, created, found, ok, Refusal, type Reply, route } from "../http.js";
import { gitCommitJson, refJson } from "../shapes/commits.js";
import { runGitBytes } from "../work-tree.js";

interface TreeRequest {
  base_tree?: string;
  tree: { path: string; mode: string; sha: string | null }[];
}

interface CommitRequest {
  message: string;
  tree: string;
  parents: string[];
  author?: { name: string; email: string };
  committer?: { name: string; email: string };
}

function plumb({ repository }: Call<unknown>, args: string[], input: Buffer | string = "", env: object = {}): string {
  return runGitBytes(repository.dir, args, { input, env }).toString().trim();
}

function moveBranch({ github, repository, grant }: Call<unknown>, branch: string, sha: string): Reply {
  const { refusePushes, requireSignatures } = github.faults;
  if (refusePushes) throw new Refusal(422, refusePushes);
  if (requireSignatures && !repository.signedCommits.has(sha)) {
    throw new Refusal(422, "Repository rule violations found\n\nCommits must have verified signatures.");
  }
  repository.git("update-ref", `refs/heads/${branch}`, sha);
  repository.noticePushes(grant?.login);
  return ok(refJson(repository, branch, sha));
}

export const gitDataRoutes = [
  route<{ content: string; encoding?: "base64" }>("POST /repos/:owner/:repo/git/blobs", "contents:write", (call) => {
    const content = Buffer.from(call.body.content, call.body.encoding);
    const sha = plumb(call, ["hash-object", "-w", "--stdin"], content);
    return created({ sha, url: `${call.repository.apiUrl}/git/blobs/${sha}` });
  }),

  route<TreeRequest>("POST /repos/:owner/:repo/git/trees", "contents:write", (call) => {
    const index = { GIT_INDEX_FILE: join(call.github.folders.make(), "index") };
    const entries = call.body.tree.map(
      ({ path, mode, sha }) => `${sha ? mode : 0} ${sha ?? "0".repeat(40)}\t${path}\0`,
    );
    plumb(call, ["read-tree", call.body.base_tree ?? "--empty"], "", index);
    plumb(call, ["update-index", "-z", "--index-info"], entries.join(""), index);
    return created({ sha: plumb(call, ["write-tree"], "", index), tree: [], truncated: true });
  }),

  route<CommitRequest>("POST /repos/:owner/:repo/git/commits", "contents:write", (call) => {
    const { message, tree, parents } = call.body;
    const login = call.grant?.login;
    const verified = login === APP.login && !call.body.author && !call.body.committer;
    const author = call.body.author ?? { name: login, email: `${APP.userId}+${login}@users.noreply.github.com` };
    const committer = verified ? { name: "GitHub", email: "noreply@github.com" } : (call.body.committer ?? author);
    const sha = plumb(call, ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree], message, {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_COMMITTER_NAME: committer.name,
      GIT_COMMITTER_EMAIL: committer.email,
    });
    if (verified) call.repository.signedCommits.add(sha);
    return created(gitCommitJson(call.repository, sha));
  }),

  route("GET /repos/:owner/:repo/git/ref/*ref", "contents:read", ({ repository, param }) => {
    const branch = param("ref").replace("heads/", "");
    return ok(refJson(repository, branch, found(repository.branches[branch])));
  }),

  route<{ ref: string; sha: string }>("POST /repos/:owner/:repo/git/refs", "contents:write", (call) => {
    const branch = call.body.ref.replace("refs/heads/", "");
    if (call.repository.branches[branch]) throw new Refusal(422, "Reference already exists");
    return { ...moveBranch(call, branch, call.body.sha), status: 201 };
  }),

  route<{ sha: string; force?: boolean }>("PATCH /repos/:owner/:repo/git/refs/*ref", "contents:write", (call) => {
    const branch = call.param("ref").replace("heads/", "");
    const tip = call.repository.branches[branch];
    if (!tip) throw new Refusal(422, "Reference does not exist");
    if (!call.body.force && call.repository.git("rev-list", `${call.body.sha}..${tip}`) !== "") {
      throw new Refusal(422, "Update is not a fast forward");
    }
    return moveBranch(call, branch, call.body.sha);
  }),
];
