import type { ConfigFile } from "../config/file.js";
import type { IssueState, LinkedIssue } from "../issue.js";
import type { Image } from "./model.js";
import type { Repository } from "./repository.js";

export interface Checkout {
  repository: Repository;
  /** The owner/name that it has on GitHub just now. The operator's rules go by this. */
  fullName?: string;
  /** Its page on GitHub, which links to it begin with. */
  url?: string;
  commit: string;
  branch: string;
  /** The tip of the default branch: the only place from which guidance and settings are trusted. */
  trustedCommit: string;
  /** A submodule's own repository, holding `commit`, or null when it cannot be had. `url` is as `.gitmodules` gives it. */
  submodule(url: string, commit: string): Promise<Repository | null>;
}

export interface BranchRequest {
  name: string;
  /** The commit that was judged as the base, and the tree that was judged on it. */
  parent: string;
  tree: string;
  /** The commit that the branch may stand on now, which the base has lost. What lies under it is nobody's work here. */
  formerParent?: string;
  message: string;
  signOff: boolean;
}

export interface PullRequestRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  reviewer: string | null;
  /** From the settings, for a pull request that is new. A team is `org/team`. */
  extras?: { labels: string[]; reviewers: string[] };
}

export interface PullRequest {
  number: number;
  url: string;
}

/** One issue on a code host. Failures that a user can act on are thrown as ExplainedError. */
export type Forge = ForgeReads & ForgeWrites;

/** What changes nothing on the code host. `jobs/worker/guard/guarded.ts` lets these through, and nothing else. */
export interface ForgeReads {
  /** The issue as it stands now; null when it was deleted or moved. */
  readIssue(): Promise<IssueState | null>;
  /** Null when this repository has no such number. A forge over a folder, or over the past, follows no link. */
  readLinked?(number: number): Promise<LinkedIssue | null>;
  mayWrite(login: string): Promise<boolean>;
  /** Whether an App, or a person who may not write, has changed the issue's title, its body or a person's comment. */
  wasEditedByOutsider(issue: number): Promise<boolean>;
  /** The settings files that exist, lowest precedence first. */
  readConfigFiles(): Promise<ConfigFile[]>;
  /** An image attached to the issue; null when it is not the forge's own, is too large or cannot be read. */
  readAttachment(url: string): Promise<Image | null>;
  /**
   * Brings the host's copy up to date. A null branch is the default one.
   * A private submodule is served only if `starter` may read it: by default, whoever triggered the run.
   */
  checkout(branch: string | null, signal: AbortSignal, starter?: string): Promise<Checkout>;
  /** The usual name of one of Fix-Me's branches, or another where a branch of the repository is in its way. */
  branchName(usual: string): Promise<string>;
  /** Throws what a push to the branch is already known to meet, so that no model is paid first. */
  checkPush(branch: string, base: Checkout): Promise<void>;
  /** Subjects of the commits on one of Fix-Me's branches that are neither its own nor ancestors of `base`. */
  foreignCommits(branch: string, base: string): Promise<string[]>;
}

/** What changes the code host. Each takes plain JSON, and is safe to repeat. */
export interface ForgeWrites {
  /** Leaves the branch at one commit with exactly that tree. It replaces Fix-Me's own commits, and never anyone else's. */
  ensureBranch(request: BranchRequest): Promise<{ commit: string }>;
  /** Null from a forge that publishes nothing. */
  ensurePullRequest(request: PullRequestRequest): Promise<PullRequest | null>;
  /** One comment for each key, on the issue or on the given pull request. */
  ensureComment(comment: { key: string; body: string; on?: PullRequest }): Promise<void>;
}
