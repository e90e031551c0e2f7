import type { ConfigFile } from "../config/file.js";
import type { IssueComment } from "../issue.js";
import type { CommentRef } from "../run.js";
import type { Forge, PullRequest } from "./forge.js";

export interface PullRequestState extends PullRequest {
  state: "open" | "merged" | "closed";
  /** Fix-Me opened it, from a branch of this repository. */
  own: boolean;
  /** Its branch is in another repository, to which the App cannot push. */
  isFork: boolean;
  branch: string;
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  /** Null when the account is gone. */
  author: string | null;
  /** Where its base stood when GitHub last looked, which it stops doing at the merge. */
  baseCommit: string;
  /** The last commit that its merge put on the base; null until it is merged. */
  mergeCommit: string | null;
}

export interface ListedIssue {
  number: number;
  title: string;
  body: string;
  /** How many it has. */
  comments: number;
}

export interface ReviewComment extends IssueComment {
  id: number;
  /** The review that it came with. */
  review: number | null;
  own: boolean;
}

export interface ReviewThread {
  path: string;
  /** Null when the line is gone, or the thread is on the whole file. */
  line: number | null;
  /** Where it starts, if it is on several lines. */
  firstLine?: number;
  diffHunk: string;
  resolved: boolean;
  /** Oldest first. The first one's id names the thread. */
  comments: ReviewComment[];
}

/** A check run or a commit status of anyone but Fix-Me, as it last stood. */
export interface CiResult {
  name: string;
  /** `skipped` is also a neutral one. `other` was cut short or never started, as when it is cancelled. */
  state: "pending" | "passed" | "failed" | "skipped" | "other";
  url: string | null;
  /** What it says of itself. Untrusted. */
  summary: string;
  /** The Actions job whose log can be read. */
  job: number | null;
}

export interface CheckRequest {
  commit: string;
  name: string;
  conclusion: "pending" | "success" | "neutral" | "failure" | "cancelled";
  title: string;
  summary: string;
  /** Each marks a fault, unless it `isNotice`. */
  annotations: { path: string; line: number; message: string; isNotice?: true }[];
}

export interface CommitRequest {
  branch: string;
  /** The first is the branch's head as it was judged. A second makes a merge commit. */
  parents: [string] | [string, string];
  tree: string;
  message: string;
  signOff: boolean;
}

/** A commit of a pull request. */
export interface BranchCommit {
  id: string;
  tree: string;
  parents: string[];
  subject: string;
  /** Fix-Me made it, and nobody has amended it. */
  own: boolean;
  /** The message of one of Fix-Me's own, without its seal and sign-off. */
  text: string;
}

export interface HistoryRequest {
  branch: string;
  /** The branch's head as it was judged, and the commit that the new ones stand on. */
  head: string;
  base: string;
  /** Oldest first. */
  commits: { tree: string; message: string }[];
  signOff: boolean;
}

/** A comment that offers other text for some lines of a pull request's head. */
export interface Suggestion {
  path: string;
  firstLine: number;
  line: number;
  body: string;
}

/** What the App can do with people, besides what one run needs. Where a newer permission is missing, it does without. */
export type Collaboration = Forge & CollaborationReads & CollaborationWrites;

export interface CollaborationWrites {
  /** Never throws: a missing reaction is no reason to stop. */
  react(comment: CommentRef, reaction: "eyes" | "+1" | "confused"): Promise<void>;
  /** One reply for each key in a thread. */
  ensureReply(reply: { pull: number; thread: number; key: string; body: string }): Promise<void>;
  /** Adds one commit with exactly that tree, and never forces. `moved`: somebody else pushed first. */
  ensureCommit(request: CommitRequest): Promise<{ kind: "pushed"; commit: string } | { kind: "moved" }>;
  /** Puts these commits in place of Fix-Me's own, and refuses to replace anyone else's. */
  ensureHistory(request: HistoryRequest): ReturnType<CollaborationWrites["ensureCommit"]>;
  /** One review for each key. False when GitHub will not take them on those lines. */
  ensureSuggestions(review: {
    pull: number;
    commit: string;
    key: string;
    body: string;
    suggestions: Suggestion[];
  }): Promise<boolean>;
  /** Resolves review threads, each named by its first comment. A refusal leaves one open. */
  ensureResolved(pull: number, threads: number[]): Promise<void>;
  /** Of the labels in `among`, leaves the issue with `wanted` alone. A refusal changes nothing. */
  ensureLabel(wanted: string | null, among: string[]): Promise<void>;
  /**
   * Takes `HOLD_MARKER` out of Fix-Me's own commits at the branch's tip. Trees, and people's commits, stay as they are.
   * Null when nothing is held there, or the branch is neither at `head` nor at its release.
   */
  releaseWorkflows(branch: string, head: string, signOff: boolean): Promise<{ from: string; to: string } | null>;
  /** One check run for each name on a commit. */
  ensureCheck(request: CheckRequest): Promise<void>;
}

export interface CollaborationReads {
  defaultBranch(): Promise<string>;
  readPullRequest(number: number): Promise<PullRequestState | null>;
  /** Whether this repository has an open issue or pull request of that number, with the label if one is named. */
  isOpen(number: number, label?: string): Promise<boolean>;
  /** Fix-Me's own. */
  openPullRequests(): Promise<PullRequestState[]>;
  /** Anyone's open ones that say that they fix the issue. */
  pullRequestsClaiming(issue: number): Promise<PullRequestState[]>;
  /** The oldest open issues that people wrote, with that label if one is given. */
  openIssues(label: string | null, limit: number): Promise<ListedIssue[]>;
  /** The comments under a pull request, and of Fix-Me's own only its questions. */
  readDiscussion(pull: number): Promise<IssueComment[]>;
  /** A review's summary; empty when it has none, or is gone. */
  readReview(pull: number, review: number): Promise<string>;
  readThreads(pull: number): Promise<ReviewThread[]>;
  /** Brings the host's copy of a branch up to date, and gives its head; null when there is no such branch. */
  fetchBranch(branch: string): Promise<string | null>;
  /** Brings a commit into the host's copy, such as the head of a pull request from a fork. False when it is gone. */
  fetchCommit(commit: string, signal: AbortSignal): Promise<boolean>;
  /** Whether Fix-Me made this commit, and nobody has amended it. The branch must have been fetched. */
  isOwnCommit(commit: string): Promise<boolean>;
  /** The commits that `head` has and `base` lacks, newest first. Both must have been fetched. */
  commitsBetween(base: string, head: string): Promise<BranchCommit[]>;
  /** Fix-Me's commits between `base` and `head` that have `HOLD_MARKER`, newest first. Both must have been fetched. */
  heldCommits(base: string, head: string): Promise<string[]>;
  /** When a commit became the branch's head, in milliseconds since the epoch. The branch must have been fetched. */
  pushedAt(branch: string, commit: string): Promise<number>;
  /** Fix-Me's own check run of that name, to carry it over to a commit with the same tree. */
  readCheck(commit: string, name: string): Promise<CheckRequest | null>;
  readCi(commit: string): Promise<CiResult[]>;
  /** The latest run of each Actions workflow on a commit. One may be under way before any of its jobs has a check. */
  readWorkflowRuns(commit: string): Promise<Pick<CiResult, "state">[]>;
  /** The end of a job's log, or with `toError` what leads up to its last error. Untrusted; null when it cannot be read. */
  readJobLog(job: number, options?: { toError: true }): Promise<string | null>;
  /**
   * The settings file as a pull request's head has it, if that pull request changes it. It is only ever checked.
   * Throws a ConfigError when it is too large, or no file.
   */
  proposedConfig(pull: number, commit: string): Promise<ConfigFile | null>;
}

/** In a commit's message, it keeps push and pull-request workflows from starting. */
export const HOLD_MARKER = "[skip ci]";
