import type { HostedPullRequest } from "../issue.js";
import type { HostedReview, LineComment } from "../reviews.js";
import { each, links, repositoryJson, userJson } from "./accounts.js";
import { issueJson, writingJson } from "./issues.js";

const apiUrlOf = ({ repository, number }: HostedPullRequest) => `${repository.apiUrl}/pulls/${number}`;

function endJson({ repository }: HostedPullRequest, ref: string, sha: string, fork: string | null): object {
  const owner = fork ?? repository.name.replace(/\/.*/, "");
  return { label: `${owner}:${ref}`, ref, sha, user: userJson(owner), repo: repositoryJson(repository, fork) };
}

export function pullJson(pull: HostedPullRequest): object {
  const url = apiUrlOf(pull);
  return {
    ...issueJson(pull),
    url,
    node_id: pull.nodeId,
    draft: pull.draft,
    merged: pull.merge !== null,
    merged_at: pull.mergedAt,
    merge_commit_sha: pull.merge?.commit ?? null,
    head: endJson(pull, pull.head, pull.headCommit, pull.fork),
    base: endJson(pull, pull.base, pull.baseCommit, null),
    requested_reviewers: pull.reviewers.map(userJson),
    requested_teams: [],
    mergeable_state: "unknown",
    maintainer_can_modify: false,
    ...each(null, "auto_merge mergeable merged_by"),
    ...each(0, "additions changed_files commits deletions review_comments"),
    ...links(url, "commits diff issue patch review_comment review_comments statuses"),
    _links: each({ href: url }, "comments commits html issue review_comment review_comments self statuses"),
  };
}

function onPullJson(pull: HostedPullRequest, anchor: string): object {
  const url = apiUrlOf(pull);
  const _links = each({ href: url }, "html pull_request self");
  return { html_url: `${pull.url}#${anchor}`, pull_request_url: url, commit_id: pull.headCommit, _links };
}

export function reviewJson(pull: HostedPullRequest, { id, author, body, state, createdAt }: HostedReview): object {
  return {
    ...writingJson("PRR", id, author, `${apiUrlOf(pull)}/reviews/${id}`),
    ...onPullJson(pull, `pullrequestreview-${id}`),
    body,
    state,
    submitted_at: createdAt,
  };
}

/** The REST API's schema has no null line, where the webhook's has. */
export function listedLineCommentJson(comment: LineComment): object {
  return { ...lineCommentJson(comment), line: comment.thread.line ?? undefined };
}

export function lineCommentJson(comment: LineComment): object {
  const { id, author, body, thread, review, createdAt } = comment;
  const { pull, line } = thread;
  const [first] = thread.comments;
  return {
    ...writingJson("PRRC", id, author, `${pull.repository.apiUrl}/pulls/comments/${id}`),
    ...onPullJson(pull, `discussion_r${id}`),
    body,
    path: thread.path,
    line,
    side: "RIGHT",
    diff_hunk: thread.diffHunk,
    pull_request_review_id: review,
    original_commit_id: thread.commit,
    ...(first !== comment && { in_reply_to_id: first?.id }),
    ...each(line ?? 1, "original_line original_position position"),
    ...each(thread.firstLine ?? null, "original_start_line start_line"),
    start_side: thread.firstLine ? "RIGHT" : null,
    ...each(createdAt, "created_at updated_at"),
  };
}
