import type { CheckRun, CommitStatus } from "./ci.js";
import { APP } from "./credentials.js";
import type { HostedComment, HostedIssue, HostedPullRequest } from "./issue.js";
import type { HostedRepository } from "./repository.js";
import type { HostedReview, LineComment } from "./reviews.js";

export function userJson(login: string): object {
  return { login, id: login === APP.login ? APP.userId : 1000, type: login.endsWith("[bot]") ? "Bot" : "User" };
}

export function commentJson({ id, author, body, createdAt }: HostedComment): object {
  return {
    id,
    body,
    user: userJson(author),
    created_at: createdAt,
    updated_at: createdAt,
    performed_via_github_app: author === APP.login ? { id: APP.id } : null,
  };
}

export function repositoryJson(repository: HostedRepository, forkedBy?: string | null): object {
  const [home = "", name] = repository.name.split("/");
  const owner = forkedBy ?? home;
  return {
    id: repository.id + (forkedBy ? 1_000_000 : 0),
    name,
    full_name: `${owner}/${name}`,
    owner: userJson(owner),
    fork: Boolean(forkedBy),
    private: repository.isPrivate,
    default_branch: repository.defaultBranch,
    url: repository.apiUrl,
    html_url: repository.url,
    clone_url: `${repository.url}.git`,
  };
}

export function issueJson(issue: HostedIssue): object {
  const { number, title, body, state } = issue;
  return {
    number,
    title,
    body,
    state,
    user: userJson(issue.author),
    labels: issue.labels.map((name) => ({ name })),
    comments: issue.comments.length,
    html_url: issue.url,
    repository_url: issue.repository.apiUrl,
    updated_at: issue.updatedAt,
    closed_at: state === "closed" ? issue.updatedAt : null,
  };
}

export function pullJson(pull: HostedPullRequest): object {
  const { repository } = pull;
  return {
    ...issueJson(pull),
    node_id: pull.nodeId,
    draft: pull.draft,
    merged: pull.merge !== null,
    merged_at: pull.mergedAt,
    head: { ref: pull.head, sha: pull.headCommit, repo: repositoryJson(repository, pull.fork) },
    base: { ref: pull.base, sha: repository.branches[pull.base], repo: repositoryJson(repository) },
    requested_reviewers: pull.reviewers.map(userJson),
  };
}

export function reviewJson(pull: HostedPullRequest, review: HostedReview): object {
  const { id, author, body, state, createdAt } = review;
  return { id, user: userJson(author), body, state, submitted_at: createdAt, commit_id: pull.headCommit };
}

export function lineCommentJson(comment: LineComment): object {
  const { id, author, body, thread, review, createdAt } = comment;
  const [first] = thread.comments;
  return {
    id,
    node_id: `PRRC_${id}`,
    user: userJson(author),
    body,
    path: thread.path,
    line: thread.line,
    diff_hunk: thread.diffHunk,
    pull_request_review_id: review,
    created_at: createdAt,
    updated_at: createdAt,
    ...(first !== comment && { in_reply_to_id: first?.id }),
  };
}

export function checkSuiteJson(repository: HostedRepository, run: CheckRun, conclusion = run.conclusion): object {
  const pulls = repository.pullRequests.filter(
    (pull) => pull.state === "open" && !pull.fork && pull.headCommit === run.commit,
  );
  return {
    id: run.id,
    head_sha: run.commit,
    head_branch: repository.branchesAt(run.commit)[0] ?? null,
    conclusion,
    status: conclusion ? "completed" : "in_progress",
    app: run.app,
    updated_at: run.at,
    pull_requests: pulls.map((pull) => ({
      number: pull.number,
      head: { ref: pull.head, sha: run.commit },
      base: { ref: pull.base },
    })),
  };
}

export function checkRunJson(repository: HostedRepository, run: CheckRun): object {
  const { id, name, commit, conclusion, title, summary, app } = run;
  const suite = checkSuiteJson(repository, run) as { pull_requests: object[] };
  return {
    id,
    name,
    head_sha: commit,
    conclusion,
    app,
    status: conclusion ? "completed" : "in_progress",
    external_id: run.externalId,
    html_url: `${repository.url}/runs/${id}`,
    started_at: run.at,
    completed_at: conclusion && run.at,
    output: { title, summary, text: null, annotations_count: run.annotations.length },
    check_suite: suite,
    pull_requests: suite.pull_requests,
  };
}

export function statusJson({ id, context, state, description, at }: CommitStatus): object {
  return {
    id,
    context,
    state,
    description,
    target_url: `https://ci.example.com/builds/${id}`,
    created_at: at,
    updated_at: at,
  };
}

export function workflowRunJson(repository: HostedRepository, run: CheckRun, conclusion: string): object {
  return { workflow_run: { ...checkSuiteJson(repository, run, conclusion), run_attempt: 1 } };
}
