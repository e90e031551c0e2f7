import { APP } from "../credentials.js";
import type { HostedComment, HostedIssue } from "../issue.js";
import { appJson, each, links, userJson } from "./accounts.js";

/** What everything that a person can write has. `url` is its address in the API. */
export function writingJson(kind: string, id: number, author: string, url: string): object {
  const reactions = {
    url: `${url}/reactions`,
    ...each(0, "total_count +1 -1 laugh confused heart hooray eyes rocket"),
  };
  return { id, node_id: `${kind}_${id}`, url, user: userJson(author), author_association: "NONE", reactions };
}

export function labelJson({ repository }: HostedIssue, name: string): object {
  const url = `${repository.apiUrl}/labels/${encodeURIComponent(name)}`;
  const unset = each(null, "archived_at archived_by");
  return { id: 1, node_id: `LA_${name}`, url, name, description: "", color: "ededed", default: false, ...unset };
}

export function issueJson(issue: HostedIssue): object {
  const { number, title, body, state, repository } = issue;
  const url = `${repository.apiUrl}/issues/${number}`;
  return {
    ...writingJson("I", repository.id * 10_000 + number, issue.author, url),
    number,
    title,
    body,
    state,
    labels: issue.labels.map((name) => labelJson(issue, name)),
    comments: issue.comments.length,
    html_url: issue.url,
    repository_url: repository.apiUrl,
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: state === "closed" ? issue.updatedAt : null,
    locked: false,
    assignees: [],
    ...each(null, "active_lock_reason assignee milestone"),
    ...links(url, "comments events labels"),
  };
}

export function commentJson(issue: HostedIssue, { id, author, body, createdAt, updatedAt }: HostedComment): object {
  const { apiUrl } = issue.repository;
  return {
    ...writingJson("IC", id, author, `${apiUrl}/issues/comments/${id}`),
    body,
    html_url: `${issue.url}#issuecomment-${id}`,
    issue_url: `${apiUrl}/issues/${issue.number}`,
    created_at: createdAt,
    updated_at: updatedAt,
    performed_via_github_app: author === APP.login ? appJson(APP) : null,
  };
}

export function labellingJson(
  { repository }: HostedIssue,
  { id, label, by, at }: HostedIssue["labelings"][number],
): object {
  return {
    id,
    node_id: `LE_${id}`,
    url: `${repository.apiUrl}/issues/events/${id}`,
    event: "labeled",
    label: { name: label, color: "ededed" },
    actor: userJson(by),
    created_at: at,
    ...each(null, "commit_id commit_url performed_via_github_app"),
  };
}
