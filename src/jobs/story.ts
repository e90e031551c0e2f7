import type { Refusal } from "../agents/judge/reproduce.js";
import type { Attempt } from "../core/attempt.js";
import type { Issue } from "../core/issue.js";
import type { PullRequest } from "../core/ports/forge.js";
import type { Report, Reproduction } from "../core/report.js";
import type { Cap } from "../core/run.js";
import type { CostedAttempt } from "./search/find-fix.js";

export const STAGES = {
  checkout: "checking out the code",
  environment: "setting up the environment",
  report: "reproducing the issue",
  fix: "writing and testing a fix",
  publish: "opening the pull request",
} as const;

/** What a run has learned so far. Whenever and however it ends, its comment is written from this. */
export interface Story {
  run: string;
  issue: Issue;
  /** Where a fix would be pushed. */
  branch: string;
  stage: keyof typeof STAGES;
  base: { branch: string; commit: string } | null;
  report: Report | null;
  reproduction: Reproduction | null;
  attempts: CostedAttempt[];
  /** What the maintainer does to start another run, as Markdown. */
  again: string;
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
  | { outcome: "over_budget"; cap: Cap }
  | { outcome: "cancelled"; reason: string }
  | { outcome: "error"; message: string; output?: string };
