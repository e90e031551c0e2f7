import { MAINTAINER } from "./credentials.js";
import type { HostedRepository } from "./repository.js";
import { type HostedReview, type HostedThread, type ReviewOptions, submitReview } from "./reviews.js";
import { commentJson, issueJson, labelJson } from "./shapes/issues.js";
import { pullJson } from "./shapes/pulls.js";
import type { Delivery } from "./webhooks.js";
import { commitFiles, type Files, runGit } from "./work-tree.js";

export interface HostedComment {
  id: number;
  author: string;
  body: string;
  /** Every body that it has had, oldest first; the last is `body`. */
  history: string[];
  /** When each of those was written. */
  times: number[];
  /** Such as "eyes". */
  reactions: string[];
  /** Who last edited it. */
  editor?: string;
  createdAt: string;
  updatedAt: string;
}

/** A text as it stood from `at`; null once that version has been deleted from the history. */
export interface Revision {
  at: number;
  body: string | null;
  /** Missing when it was the author. */
  by?: string;
}

export interface IssueText {
  title: string;
  body?: string | null;
  author?: string;
}

export { MAINTAINER };

export class HostedIssue {
  title: string;
  body: string | null;
  readonly author: string;
  state: "open" | "closed" = "open";
  labels: string[] = [];
  readonly comments: HostedComment[] = [];
  /** Every body that `edit` or the author gave it, oldest first. */
  readonly revisions: Revision[];
  readonly renames: { at: number; from: string; by: string }[] = [];
  /** The pull requests that say that they close it. */
  readonly closers: HostedPullRequest[] = [];
  /** Each time that a label was put on it. */
  readonly labelings: { id: number; label: string; by: string; at: string }[] = [];
  readonly createdAt: string;
  updatedAt = "";

  constructor(
    readonly repository: HostedRepository,
    readonly number: number,
    { title, body = null, author = MAINTAINER }: IssueText,
  ) {
    this.title = title;
    this.body = body;
    this.author = author;
    this.revisions = [{ at: repository.github.now(), body: body ?? "" }];
    this.createdAt = this.touch();
  }

  touch(): string {
    this.updatedAt = this.repository.github.stamp();
    return this.updatedAt;
  }

  edit({ title, body }: Partial<IssueText>, by = this.author): void {
    // Labels are timed by the real clock, so what follows one is too.
    const at = this.labelings.length > 0 ? Date.parse(this.touch()) : this.repository.github.now();
    if (title !== undefined) this.renames.push({ at, from: this.title, by });
    if (body !== undefined) this.revisions.push({ at, body: body ?? "", by });
    Object.assign(this, { title: title ?? this.title, body: body ?? this.body });
  }

  editComment(comment: HostedComment, body: string, by = comment.author): void {
    comment.editor = by;
    comment.body = body;
    comment.updatedAt = this.touch();
    comment.history.push(body);
    comment.times.push(this.repository.github.now());
  }

  get url(): string {
    return `${this.repository.url}/issues/${this.number}`;
  }

  label(name: string, by = MAINTAINER): Promise<Delivery> {
    this.labels = [...new Set([...this.labels, name])];
    this.labelings.push({ id: this.repository.github.nextId(), label: name, by, at: this.touch() });
    return this.announce("labeled", by, { label: labelJson(this, name) });
  }

  unlabel(name: string, by = MAINTAINER): Promise<Delivery> {
    this.labels = this.labels.filter((label) => label !== name);
    this.touch();
    return this.announce("unlabeled", by, { label: labelJson(this, name) });
  }

  close(by = MAINTAINER): Promise<Delivery> {
    this.state = "closed";
    this.touch();
    return this.announce("closed", by);
  }

  /** It is deleted, or else moved to another repository. */
  remove(to?: HostedRepository, by = MAINTAINER): Promise<Delivery> {
    this.repository.issues.delete(this.number);
    this.touch();
    if (!to) return this.announce("deleted", by);
    const changes = { new_issue: to.add(HostedIssue, this).json(), new_repository: to.json() };
    return this.announce("transferred", by, { changes });
  }

  comment(body: string, by = MAINTAINER): HostedComment {
    const comment = {
      id: this.repository.github.nextId(),
      author: by,
      body,
      history: [body],
      times: [this.repository.github.now()],
      reactions: [],
      createdAt: this.touch(),
      updatedAt: this.updatedAt,
    };
    this.comments.push(comment);
    return comment;
  }

  /** A comment, with its webhook. */
  say(body: string, by = MAINTAINER): Promise<Delivery> {
    return this.announce("created", by, { comment: commentJson(this, this.comment(body, by)) }, "issue_comment");
  }

  announce(action: string, by: string, extra: object = {}, event = "issues"): Promise<Delivery> {
    return this.repository.announce(event, by, { action, issue: this.json(), ...extra });
  }

  json(): object {
    return issueJson(this);
  }
}

export class HostedPullRequest extends HostedIssue {
  head = "";
  base = "";
  draft = false;
  /** Who was asked for a review, once for each request. */
  readonly reviewers: string[] = [];
  readonly teamReviewers: string[] = [];
  /** `commits` are the pull request's own, oldest first. */
  merge: { at: number; commit: string; commits: string[] } | null = null;

  /** The owner of the fork that it comes from. Its head is then only at refs/pull/N/head. */
  fork: string | null = null;
  readonly reviews: HostedReview[] = [];
  readonly threads: HostedThread[] = [];
  /** Its head when it was last pushed to while open. */
  lastHead = "0".repeat(40);
  private baseAtMerge: string | undefined;

  get headCommit(): string {
    return (this.state === "open" && !this.fork && this.repository.branches[this.head]) || this.lastHead;
  }

  /** Once it is merged, its base stays as the merge found it. */
  get baseCommit(): string {
    return this.baseAtMerge ?? this.repository.branches[this.base] ?? "";
  }

  get mergedAt(): string | null {
    return this.merge && new Date(this.merge.at).toISOString();
  }

  review(options: ReviewOptions = {}): Promise<HostedReview> {
    return submitReview(this, options);
  }

  markReady(by = MAINTAINER): Promise<Delivery> {
    this.draft = false;
    this.touch();
    return this.announce("ready_for_review", by);
  }

  /** Makes a merge commit on the base, and closes the issues that it says it fixes. */
  async mergeIn(by = MAINTAINER): Promise<Delivery> {
    const { repository, base, headCommit } = this;
    const commits = repository.git("rev-list", "--reverse", `${base}..${headCommit}`).split("\n");
    this.baseAtMerge = this.baseCommit;
    const dir = repository.clone(base);
    runGit(dir, "merge", "--no-ff", "--message", `Merge pull request #${this.number}`, headCommit);
    runGit(dir, "push", "origin", base);
    const named = base === repository.defaultBranch ? [...(this.body ?? "").matchAll(/\bFixes #(\d+)/g)] : [];
    const issues = named.flatMap(([, number]) => repository.issues.get(Number(number)) ?? []);
    this.lastHead = headCommit;
    this.mergedAs(runGit(dir, "rev-parse", "HEAD"), commits, ...issues);
    repository.noticePushes(by);
    const delivery = await this.close(by);
    for (const issue of issues) await issue.close(by);
    return delivery;
  }

  /** Its author adds a commit in their fork. */
  async pushToFork(files: Files): Promise<string> {
    const dir = this.repository.clone();
    runGit(dir, "switch", "--detach", this.headCommit);
    const commit = commitFiles(dir, files, "More work");
    runGit(dir, "push", "origin", `HEAD:refs/pull/${this.number}/head`);
    await this.announceHead("synchronize", commit, this.author);
    return commit;
  }

  reopen(by = MAINTAINER): Promise<Delivery> {
    this.state = "open";
    return this.announceHead("reopened", this.headCommit, by);
  }

  /** It was opened, or its branch was pushed to. */
  announceHead(action: "opened" | "reopened" | "synchronize", commit: string, by: string): Promise<Delivery> {
    const moved = action === "synchronize" ? { before: this.lastHead, after: commit } : {};
    this.lastHead = commit;
    this.touch();
    this.repository.git("update-ref", `refs/pull/${this.number}/head`, commit);
    this.repository.ci.trigger({ event: "pull_request", branch: this.head, commit });
    return this.announce(action, by, moved);
  }

  override announce(action: string, by: string, extra: object = {}, event = "pull_request"): Promise<Delivery> {
    if (event === "issue_comment") return super.announce(action, by, extra, event);
    const number = event === "pull_request" ? { number: this.number } : {};
    return this.repository.announce(event, by, { action, ...number, pull_request: pullJson(this), ...extra });
  }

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

  /** As the API of issues shows it. */
  override json(): object {
    const links = { url: `${this.repository.apiUrl}/pulls/${this.number}`, html_url: this.url };
    const files = { diff_url: `${this.url}.diff`, patch_url: `${this.url}.patch` };
    return { ...super.json(), draft: this.draft, pull_request: { ...links, ...files, merged_at: this.mergedAt } };
  }
}
