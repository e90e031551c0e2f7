import type { ConfigFile } from "../config/file.js";
import type { Issue } from "../issue.js";
import type { Forge } from "./forge.js";

/** A repository whose old issues can be tried again. */
export interface Past {
  /** Today's, lowest precedence first. */
  readConfigFiles(): Promise<ConfigFile[]>;
  /** A forge that offers this commit and this text and nothing later, and publishes nothing. */
  forgeAt(commit: string, issue: Issue): Promise<Forge>;
}

/** An issue that exactly one merged pull request closed. */
export interface SolvedIssue {
  issue: number;
  pullRequest: number;
  /** The pull request's own branch. */
  branch: string;
  merge: string;
  mergedAt: number;
}

/** How things stood just before a pull request. */
export interface StateBeforeFix {
  /** The default branch without any of the pull request's commits. */
  base: string;
  /** As it read when the pull request was opened. */
  issue: Issue;
}

/** A repository's closed issues on a code host. Failures that a user can act on are thrown as ExplainedError. */
export type Archive = ArchiveReads & ArchiveWrites;

export interface ArchiveReads extends Past {
  /** The issues and pull requests that were closed since then, by number. */
  closedSince(at: number): Promise<Map<number, { merged: boolean }>>;
  /** Among the most recently opened issues; the latest merge first. */
  solvedIssues(): Promise<SolvedIssue[]>;
  /** `off-branch`: the default branch lacks the merge. `later-text`: no text from before the pull request is left. */
  stateBeforeFix(solved: SolvedIssue): Promise<StateBeforeFix | "off-branch" | "later-text">;
}

export interface ArchiveWrites {
  /** Edits the one issue that reports on tuning, which is `known` or else found. Null if there is none to edit. */
  ensureReport(report: { title: string; body: string; known: number | null; mayOpen: boolean }): Promise<number | null>;
}
