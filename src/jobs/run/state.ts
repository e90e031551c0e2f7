import type { Refusal } from "../../agents/judging/reproduce.js";
import type { Attempt } from "../../core/attempt.js";
import type { Issue } from "../../core/issue.js";
import type { PullRequest } from "../../core/ports/forge.js";
import type { Report, Reproduction } from "../../core/report.js";
import type { Cap } from "../../core/run.js";
import type { CostedAttempt } from "../fix/search/find-fix.js";

export const STAGES = {
  checkout: "checking out the code",
  environment: "setting up the environment",
  report: "reproducing the issue",
  fix: "writing and testing a fix",
  publish: "opening the pull request",
} as const;

const FOLLOW_UP_STAGES = {
  checkout: STAGES.checkout,
  environment: STAGES.environment,
  fix: "revising and testing the patch",
  publish: "updating the pull request",
};

export const STATUS_KEY = "status";

/** A run's steps, in order, by stage. */
export function stagesOf({ pull }: Pick<RunState, "pull">): Partial<Record<RunState["stage"], string>> {
  return pull ? FOLLOW_UP_STAGES : STAGES;
}

/** An issue has one comment, which each run rewrites. On a pull request, each follow-up has its own. */
export function statusPlace(run: string, pull: PullRequest | null): { key: string; on?: PullRequest } {
  return pull ? { key: `follow-up-${run}`, on: { number: pull.number, url: pull.url } } : { key: STATUS_KEY };
}

/** What a run has learned so far. Whenever and however it ends, its comment is written from this. */
export interface RunState {
  run: string;
  issue: Issue;
  /** The pull request that it follows up, if it does. */
  pull: PullRequest | null;
  /** Where a fix would be pushed. */
  branch: string;
  stage: keyof typeof STAGES;
  base: { branch: string; commit: string } | null;
  /** The repository's pull request template. */
  /** The commit that holds the judged tree, once it is pushed. */
  head: string | null;
  template: string | null;
  /** What the maintainer does to let workflows run on a pushed commit, as Markdown; null when they are not held. */
  release: string | null;
  report: Report | null;
  reproduction: Reproduction | null;
  attempts: CostedAttempt[];
  /** What the maintainer does to start another run, as Markdown. */
  again: string;
  /** At the command line and in the Action, nobody does. */
  hearsCommands: boolean;
  /** Whether the operator set this cap, so that no repository can raise it. */
  isCeiling(cap: Cap): boolean;
  priceIsEstimate?(model: string): boolean;
  /** The attempt that is, or would have been, published. */
  best: Attempt | null;
  /** What the maintainer should know besides, as Markdown. */
  notes: string[];
}

export type Conclusion =
  | { outcome: "fixed" | "unverified"; attempt: Attempt; title: string; pullRequest: PullRequest | null }
  | { outcome: "not_reproduced"; refusal: Refusal | null; stuck?: string }
  | { outcome: "needs_info" }
  | { outcome: "not_fixed" }
  | Stopped;

/** How a run of any kind can be cut short. */
export type Stopped =
  | { outcome: "over_budget"; cap: Cap }
  | { outcome: "cancelled"; reason: string }
  | { outcome: "error"; message: string; output?: string };
