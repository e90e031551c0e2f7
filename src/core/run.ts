import type { Issue, IssueState } from "./issue.js";
import type { UnusedBudget } from "./question.js";

/** How the judging of somebody's change ends. */
export type VerifyOutcome = "proved" | "unproved" | "broken";

export type Outcome =
  | VerifyOutcome
  | "fixed"
  | "unverified"
  | "reproduced"
  | "not_reproduced"
  | "needs_info"
  | "not_fixed"
  | "over_budget"
  | "cancelled"
  | "error";

/** How a run of any kind can end. `answered`: it had only words to give. */
export const ENDINGS = [
  "fixed",
  "unverified",
  "reproduced",
  "not_reproduced",
  "needs_info",
  "not_fixed",
  "over_budget",
  "cancelled",
  "error",
  "answered",
  "proved",
  "unproved",
  "broken",
] as const;

export interface GitHubRepository {
  /** Stays the same through a rename or a transfer. */
  id: number;
  /** owner/name */
  name: string;
}

/** Which repository something belongs to. */
export interface InRepository {
  /** Its key in the store and the caches, which may be a name that it no longer has. Show `nameOf` instead. */
  repository: string;
  /** Missing for a folder, and in what was stored before ids were. */
  github?: GitHubRepository;
}

export function nameOf({ repository, github }: InRepository): string {
  return github?.name ?? repository;
}

/** A folder's key ends in digests that tell it from others of its name. People are shown it without them. */
export function shortName(repository: string): string {
  return repository.replace(/^(local\/.*)(?:-[0-9a-f]{12}){2}$/, "$1");
}

/** Something that happened on GitHub. Whether its sender may start a run is checked later. */
interface GitHubEvent extends InRepository {
  /** Stays the same when GitHub sends the event again. */
  delivery: string;
  installation: number;
  /** Where it happened: an issue or a pull request. In the `work` lane, always the issue that the work is for. */
  issue: number;
  sender: string;
  /** When GitHub says it happened, in milliseconds since the epoch. Events can arrive out of order. */
  at: number;
}

/** The text that the sender saw. The issue's author can edit it afterwards. */
interface Seen {
  title: string;
  body: string;
}

/** A comment under an issue or pull request, or on a line of a diff. */
export interface CommentRef {
  kind: "issue" | "line";
  id: number;
}

/** A comment that holds a command or, with `isAnswer`, one that may answer a question of Fix-Me's. */
interface Commented {
  comment: CommentRef;
  text: string;
  isAnswer?: true;
  /** The failed run that `/fix-me retry all` tries again with it. */
  retries?: string;
}

/** An answer that resumes a run. The trigger's `sender` is then the maintainer on whose word it goes on. */
interface Resumption extends UnusedBudget {
  answeredBy: string;
  /** The command that it goes on with, unless it is a fix. */
  verb?: string;
}

/** Any label, since only the repository's settings say which is Fix-Me's; or a comment. */
export type IssueTrigger = GitHubEvent &
  Seen &
  ({ kind: "label"; label: string } | ({ kind: "comment"; resumes?: Resumption } & Commented));

/**
 * What may start a follow-up on a pull request. `text` is the whole comment, or the review's summary.
 * A comment on a line has a `thread`, named by its first comment's id.
 */
export type PullTrigger = GitHubEvent & {
  pull: number;
} /** `settingsAt` is the commit whose settings a check is to try. */ & (
    | ({ kind: "pull-comment"; thread?: number; settingsAt?: string } & Commented)
    /** `budget` is what a command in one of its line comments names. */
    | { kind: "review"; review: number; text: string; budget?: number }
    /** A job has ended. Unless `noFailure` is set, it failed. */
    | { kind: "ci"; commit: string; noFailure?: true }
  );

/** Anyone's pull request has a new head, which may change the settings file. */
export type PushTrigger = GitHubEvent & { kind: "pull-push"; commit: string };

/** One of Fix-Me's pull requests was marked ready for review, with `commit` as its head. */
export type ReadyTrigger = GitHubEvent & { kind: "pull-ready"; commit: string };

/** A branch has moved, which may be the base of the pull request of Fix-Me's that `issue` names. */
type BaseTrigger = GitHubEvent & { kind: "base-push"; branch: string };

/** One of Fix-Me's pull requests for `issue` was closed without a merge, or reopened. */
type ClosingTrigger = GitHubEvent & { kind: "pull-state"; number: number };

/** The repository is served again, and its removal from the App had ended `run` without a word. */
type ReturnTrigger = GitHubEvent & { kind: "returned"; run: string; onPull: boolean };

export type GitHubTrigger =
  ReturnTrigger | IssueTrigger | PullTrigger | PushTrigger | ReadyTrigger | BaseTrigger | ClosingTrigger;

export interface CommandLineTrigger extends InRepository {
  kind: "command-line";
  /** The kind of job, unless it is a fix. */
  job?: string;
  issue: number | null;
}

export type Trigger = GitHubTrigger | CommandLineTrigger;

/** False for news that nobody waits for an answer to: a CI job has ended, or a branch or a pull request has changed. */
export function wasAsked({ kind }: Trigger): boolean {
  return !["ci", "pull-push", "base-push", "pull-state", "returned"].includes(kind);
}

/** Where a triage's journal has what a run on that one issue would have at `path`. */
export function triagePath(issue: number, path: string): string {
  return `issue/${issue}/${path}`;
}

/** A limit that was reached, by the setting that changes it. */
export interface Cap {
  key: string;
  limit: number;
  /** A model that the price table lacks, whose estimated price is what would pass the cap. */
  unlistedModel?: string;
}

export type Interruption =
  | { kind: "cancelled"; reason: string }
  | { kind: "capped"; cap: Cap }
  /** The worker is stopping or has lost the run. Another will resume it, so nothing is published. */
  | { kind: "handed-over" };

/** The reason with which a run's signal aborts. */
export class Interrupted extends Error {
  constructor(readonly interruption: Interruption) {
    super(`The run was interrupted (${interruption.kind}).`);
  }
}

/** The end of the name of an issue's branch, after whatever prefix the settings give. */
const ISSUE_BRANCH = /\/issue-(\d{1,9})(?:-[\w-]*)?$/;
const BRANCH_PREFIX = /^fix-me(?:-bot2?)?\//;

/** A fix for a branch that a command names has a branch of its own, so that it can stand beside the main one. */
export function branchFor({ number }: Pick<Issue, "number">, base: string | null = null, prefix = "fix-me/"): string {
  return `${prefix}issue-${number ?? "local"}${base ? `-${base.replace(/\W+/g, "-")}` : ""}`;
}

export function backportBranchFor(pull: number, onto: string, prefix: string): string {
  return `${prefix}backport-${pull}-${onto.replace(/\W+/g, "-")}`;
}

/** Git cannot have a branch `fix-me` beside `fix-me/issue-1`. These are the names to try, the usual one first. */
export function spellingsOf(branch: string): string[] {
  return ["fix-me/", "fix-me-bot/", "fix-me-bot2/"].map((prefix) => branch.replace(BRANCH_PREFIX, prefix));
}

/** Of Fix-Me's own branches. The prefix may have changed since one of them was named. */
export function isSameBranch(one: string, other: string): boolean {
  const ending = ISSUE_BRANCH.exec(one)?.[0];
  return ending ? other.endsWith(ending) : spellingsOf(one).includes(other);
}

/** Whether Fix-Me would give a branch this name, unless the settings have another prefix. */
export function hasUsualPrefix(branch: string): boolean {
  return BRANCH_PREFIX.test(branch);
}

/** The issue that one of Fix-Me's branches is for. Other people's may have such names too, so ask whose it is first. */
export function issueOfBranch(branch: string): number | null {
  return Number(ISSUE_BRANCH.exec(branch)?.[1]) || null;
}

/** Why a run is no longer wanted, going by the issue as it stands now. A webhook that says so may be late or lost. */
export function withdrawal(issue: IssueState | null, trigger: Trigger): string | null {
  // A follow-up that was asked for on a pull request is wanted for as long as that is open.
  if (trigger.kind === "command-line" || "pull" in trigger) return null;
  if (!issue) return "the issue was deleted or moved";
  if (!issue.open) return "the issue was closed";
  return trigger.kind === "label" && !issue.labels.includes(trigger.label) ? "the label was removed" : null;
}
