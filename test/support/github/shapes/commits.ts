import type { HostedRepository } from "../repository.js";
import { each } from "./accounts.js";

export function gitCommitJson(repository: HostedRepository, sha: string) {
  const shown = repository.git("show", "-s", "--format=%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B", sha).split("\n");
  const [tree = "", parents = ""] = shown;
  const personAt = (line: number) => ({ name: shown[line] ?? "", email: shown[line + 1] ?? "", date: shown[line + 2] });
  const verified = repository.signedCommits.has(sha);
  const pointer = (id: string) => ({
    sha: id,
    url: `${repository.apiUrl}/git/commits/${id}`,
    html_url: `${repository.url}/commit/${id}`,
  });
  return {
    ...pointer(sha),
    node_id: `C_${sha}`,
    tree: { sha: tree, url: `${repository.apiUrl}/git/trees/${tree}` },
    parents: parents.match(/\w+/g)?.map(pointer) ?? [],
    author: personAt(2),
    committer: personAt(5),
    message: shown.slice(8).join("\n"),
    verification: { verified, reason: verified ? "valid" : "unsigned", ...each(null, "payload signature verified_at") },
  };
}

export function refJson({ apiUrl }: HostedRepository, branch: string, sha: string): object {
  return {
    ref: `refs/heads/${branch}`,
    node_id: `REF_${branch}`,
    url: `${apiUrl}/git/refs/heads/${encodeURI(branch)}`,
    object: { type: "commit", sha, url: `${apiUrl}/git/commits/${sha}` },
  };
}

export function pushJson(
  { url }: HostedRepository,
  { branch, before, after, by }: Record<"branch" | "before" | "after" | "by", string>,
): object {
  return {
    ref: `refs/heads/${branch}`,
    before,
    after,
    compare: `${url}/compare/${before}...${after}`,
    pusher: { name: by, email: null },
    commits: [],
    ...each(null, "base_ref head_commit"),
    ...each(false, "created deleted forced"),
  };
}
