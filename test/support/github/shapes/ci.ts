import type { CheckRun, CommitStatus } from "../ci.js";
import type { HostedRepository } from "../repository.js";
import { appJson, each, links, userJson } from "./accounts.js";
import { gitCommitJson } from "./commits.js";

/** GitHub leaves a fork's pull requests out. */
function whereJson(repository: HostedRepository, commit: string) {
  const repo = { id: repository.id, url: repository.apiUrl, name: repository.name.replace(/.*\//, "") };
  const pull_requests = repository.pullRequests
    .filter((pull) => pull.state === "open" && !pull.fork && pull.headCommit === commit)
    .map(({ number, head, base }) => ({
      id: number,
      number,
      url: `${repository.apiUrl}/pulls/${number}`,
      head: { ref: head, sha: commit, repo },
      base: { ref: base, sha: repository.branches[base], repo },
    }));
  const branch = repository.pushes.findLast(({ after }) => after === commit)?.branch;
  return { head_sha: commit, head_branch: branch ?? null, pull_requests };
}

export function checkRunJson(repository: HostedRepository, run: CheckRun): object {
  const { id, name, conclusion, title, summary, at } = run;
  const url = `${repository.apiUrl}/check-runs/${id}`;
  const where = whereJson(repository, run.commit);
  return {
    id,
    node_id: `CR_${id}`,
    url,
    name,
    head_sha: run.commit,
    status: conclusion ? "completed" : "in_progress",
    conclusion,
    app: appJson(run.app),
    external_id: run.externalId,
    ...each(`${repository.url}/runs/${id}`, "details_url html_url"),
    started_at: at,
    completed_at: conclusion && at,
    output: { title, summary, text: null, annotations_count: run.annotations.length, ...links(url, "annotations") },
    check_suite: { id, ...where },
    pull_requests: where.pull_requests,
  };
}

/** The run of a workflow, named by the first of its jobs. */
export function workflowRunJson(
  repository: HostedRepository,
  { id, commit, at }: Pick<CheckRun, "id" | "commit" | "at">,
  conclusion: string | null,
): object {
  const url = `${repository.apiUrl}/actions/runs/${id}`;
  const { tree, message, author, committer } = gitCommitJson(repository, commit);
  return {
    ...each(id, "id check_suite_id run_number workflow_id"),
    ...each(`WFR_${id}`, "node_id check_suite_node_id"),
    url,
    name: "CI",
    path: ".github/workflows/ci.yml",
    event: "pull_request",
    status: conclusion ? "completed" : "in_progress",
    conclusion,
    run_attempt: 1,
    ...whereJson(repository, commit),
    head_commit: { id: commit, tree_id: tree.sha, message, timestamp: committer.date, author, committer },
    ...each(repository.json(), "head_repository repository"),
    ...each(null, "actor previous_attempt_url triggering_actor"),
    ...each(at, "created_at run_started_at updated_at"),
    ...links(url, "artifacts cancel check_suite html jobs logs rerun workflow"),
  };
}

export function statusJson({ apiUrl }: HostedRepository, status: CommitStatus): object {
  const { id, commit, context, state, description, at } = status;
  return {
    id,
    node_id: `SC_${id}`,
    url: `${apiUrl}/statuses/${commit}`,
    context,
    state,
    description,
    target_url: `https://ci.example.com/builds/${id}`,
    avatar_url: null,
    creator: userJson("builder"),
    ...each(at, "created_at updated_at"),
  };
}

export function statusEventJson(repository: HostedRepository, status: CommitStatus): object {
  const { sha, node_id, url, html_url, parents, ...commit } = gitCommitJson(repository, status.commit);
  return {
    ...statusJson(repository, status),
    sha,
    name: repository.name,
    commit: {
      ...{ sha, node_id, url, html_url, parents, author: null, committer: null },
      ...links(url, "comments"),
      commit: { ...commit, url, comment_count: 0 },
    },
    branches: repository.branchesAt(sha).map((name) => ({ name, commit: { sha, url }, protected: false })),
  };
}
