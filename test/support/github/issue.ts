import { APP } from "./credentials.js";
import type { HostedRepository } from "./repository.js";
import type { Delivery } from "./webhooks.js";

export interface HostedComment {
  id: number;
  author: string;
  body: string;
  /** Every body that it has had, oldest first; the last is `body`. */
  history: string[];
  /** When each of those was written. */
  times: number[];
}

/** A text as it stood from `at`; null once that version has been deleted from the history. */
export interface Revision {
  at: number;
  body: string | null;
}

export interface IssueText {
  title: string;
  body?: string | null;
  author?: string;
}

/** Every repository starts with this person as its admin. */
export const MAINTAINER = "maintainer";

export function userJson(login: string): object {
  return { login, id: login === APP.login ? APP.userId : 1000, type: login.endsWith("[bot]") ? "Bot" : "User" };
}

export function commentJson({ id, author, body }: HostedComment): object {
  return { id, body, user: userJson(author), performed_via_github_app: author === APP.login ? { id: APP.id } : null };
}

export class HostedIssue {
  title: string;
  body: string | null;
  readonly author: string;
  state: "open" | "closed" = "open";
  labels: string[] = [];
  readonly comments: HostedComment[] = [];
  /** Every body that `edit` or the author gave it, oldest first. */
  readonly revisions: Revision[];
  readonly renames: { at: number; from: string }[] = [];
  /** The pull requests that say that they close it. */
  readonly closers: HostedPullRequest[] = [];

  constructor(
    readonly repository: HostedRepository,
    readonly number: number,
    { title, body = null, author = MAINTAINER }: IssueText,
  ) {
    this.title = title;
    this.body = body;
    this.author = author;
    this.revisions = [{ at: repository.github.now(), body: body ?? "" }];
  }

  edit({ title, body }: Partial<IssueText>): void {
    const at = this.repository.github.now();
    if (title !== undefined) this.renames.push({ at, from: this.title });
    if (body !== undefined) this.revisions.push({ at, body: body ?? "" });
    Object.assign(this, { title: title ?? this.title, body: body ?? this.body });
  }

  editComment(comment: HostedComment, body: string): void {
    comment.body = body;
    comment.history.push(body);
    comment.times.push(this.repository.github.now());
  }

  get url(): string {
    return `${this.repository.url}/issues/${this.number}`;
  }

  label(name: string, by = MAINTAINER): Promise<Delivery> {
    this.labels = [...new Set([...this.labels, name])];
    return this.announce("labeled", by, { label: { name } });
  }

  unlabel(name: string, by = MAINTAINER): Promise<Delivery> {
    this.labels = this.labels.filter((label) => label !== name);
    return this.announce("unlabeled", by, { label: { name } });
  }

  close(by = MAINTAINER): Promise<Delivery> {
    this.state = "closed";
    return this.announce("closed", by);
  }

  comment(body: string, by = MAINTAINER): HostedComment {
    const comment = {
      id: this.repository.github.nextId(),
      author: by,
      body,
      history: [body],
      times: [this.repository.github.now()],
    };
    this.comments.push(comment);
    return comment;
  }

  /** A comment, with its webhook. */
  say(body: string, by = MAINTAINER): Promise<Delivery> {
    return this.announce("created", by, { comment: commentJson(this.comment(body, by)) }, "issue_comment");
  }

  announce(action: string, by: string, extra: object = {}, event = "issues"): Promise<Delivery> {
    const payload = { action, issue: this.json(), repository: this.repository.json(), sender: userJson(by), ...extra };
    return this.repository.github.webhooks.deliver(event, payload);
  }

  json(): object {
    const { number, title, body, state } = this;
    return {
      number,
      title,
      body,
      state,
      user: userJson(this.author),
      labels: this.labels.map((name) => ({ name })),
      comments: this.comments.length,
      html_url: this.url,
      repository_url: this.repository.apiUrl,
    };
  }
}

export class HostedPullRequest extends HostedIssue {
  head = "";
  base = "";
  draft = false;
  /** Who was asked for a review, once for each request. */
  readonly reviewers: string[] = [];
  /** `commits` are the pull request's own, oldest first. */
  merge: { at: number; commit: string; commits: string[] } | null = null;

  /** Notes a merge that the default branch already holds, and closes these issues by it. */
  mergedAs(commit: string, commits: string[], ...issues: HostedIssue[]): void {
    this.merge = { at: this.repository.github.now(), commit, commits };
    for (const issue of issues) issue.closers.push(this);
    for (const each of [this, ...issues]) each.state = "closed";
  }

  override get url(): string {
    return `${this.repository.url}/pull/${this.number}`;
  }

  get nodeId(): string {
    return `PR_${this.repository.id}_${this.number}`;
  }

  override json(): object {
    return {
      ...super.json(),
      node_id: this.nodeId,
      draft: this.draft,
      head: { ref: this.head, sha: this.repository.branches[this.head] },
      base: { ref: this.base },
      pull_request: { html_url: this.url, merged_at: this.merge && new Date(this.merge.at).toISOString() },
      requested_reviewers: this.reviewers.map(userJson),
    };
  }
}
