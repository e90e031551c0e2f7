import type { ReproductionRefusal } from "../../agents/judging/reproduce.js";
import type { Attempt } from "../../core/attempt.js";
import type { Config } from "../../core/config/schema.js";
import type { FailedStep } from "../../core/environment.js";
import type { Issue } from "../../core/issue.js";
import type { AlreadyFixed, Rival } from "../../core/journal/issue-shapes.js";
import type { PullRequest } from "../../core/ports/forge.js";
import type { Report, Reproduction } from "../../core/report.js";
import { branchFor, type Cap, isSameBranch } from "../../core/run.js";
import type { CostedAttempt } from "../fix/search/request.js";
import type { Note } from "./notes.js";

/** The stages of a fix, in order, as they complete "Fix-Me stopped while …". Other kinds pick from them, or add their own. */
export const STAGES = {
  checkout: "checking out the code",
  environment: "setting up the environment",
  report: "reproducing the issue",
  fix: "writing and testing a fix",
  publish: "opening the pull request",
} as const;

export const RIVALS_STAGE = "trying the open pull requests";

const FOLLOW_UP_STAGES = {
  checkout: STAGES.checkout,
  environment: STAGES.environment,
  fix: "revising and testing the patch",
  publish: "updating the pull request",
};

export const STATUS_KEY = "status";

/** An issue has one comment, which each run rewrites. On a pull request, each follow-up has its own. */
export function statusPlace(run: string, pull: PullRequest | null): { key: string; on?: PullRequest } {
  return pull ? { key: `follow-up-${run}`, on: { number: pull.number, url: pull.url } } : { key: STATUS_KEY };
}

/** How far a run of any kind has got. However it ends, its last comment is written from its state. */
export interface RunState {
  run: string;
  /** This kind of run's stages in order, and the key of the present one. Nothing interrupts `publish`. */
  stages: Record<string, string>;
  stage: string;
  base: { branch: string; commit: string } | null;
  /** The command that would start the same run again: the words after `/fix-me`, and its `--base`. */
  retry: { words: string; base: string | null };
  /** Whether `--budget`, or what an earlier run left, set its cap. Editing the settings would then not raise it. */
  hasOwnBudget?: boolean;
  /** False when no App reads comment commands. */
  hearsCommands: boolean;
  /** Whether the operator set this cap, so that no repository can raise it. */
  isCeiling(cap: Cap): boolean;
  notes: Note[];
  /** What the maintainer should know while the run goes on, as safe Markdown. */
  warning?: string;
}

/** What a run that works on an issue has learned so far. */
export interface FixState extends RunState {
  issue: Issue;
  /** The pull request that it follows up, if it does. */
  pull: PullRequest | null;
  /** Where a fix would be pushed. */
  branch: string;
  /** The commit that holds the judged tree, once it is pushed. */
  head: string | null;
  /** The repository's pull request template. */
  template: string | null;
  /** Whether workflows on a pushed commit must wait for a maintainer. */
  isHeld: boolean;
  report: Report | null;
  reproduction: Reproduction | null;
  attempts: CostedAttempt[];
  /** The attempt that is, or would have been, published. */
  best: Attempt | null;
}

/** The state in which a fix begins, or with `pull` a follow-up. */
export function newFixState(
  common: RunState,
  {
    issue,
    config,
    branch = branchFor(issue, null, config.pull_request.branch_prefix),
  }: { issue: Issue; branch?: string; config: Config },
  pull: PullRequest | null,
): FixState {
  // A bare retry on the issue would work on the usual branch.
  const base = pull || isSameBranch(branch, branchFor(issue)) ? null : config.base_branch;
  return {
    ...common,
    stages: pull ? FOLLOW_UP_STAGES : STAGES,
    retry: { words: "retry", base },
    issue,
    pull,
    branch,
    head: null,
    template: null,
    isHeld: false,
    report: null,
    reproduction: null,
    attempts: [],
    best: null,
  };
}

export type Conclusion =
  { outcome: "fixed" | "unverified"; attempt: Attempt; title: string; pullRequest: PullRequest | null } | Unpatched;

/** A run that ends with its failing test. `rivals` are best first, and `gaveWay` is for a fix that one of them ended. */
export interface WithReproduction {
  outcome: "reproduced";
  reproduction: Reproduction;
  rivals?: Rival[];
  gaveWay?: true;
}

export interface NotReproduced {
  outcome: "not_reproduced";
  refusal: ReproductionRefusal | null;
  stuck?: string;
  alreadyFixed?: AlreadyFixed;
  /** There is a report but no test, because set-up failed or else because no test can show the issue. */
  untested?: { failedSetup: FailedStep | null };
}

export type Unpatched =
  WithReproduction | NotReproduced | { outcome: "needs_info" } | { outcome: "not_fixed" } | Stopped;

/** How a run of any kind can be cut short. */
export type Stopped =
  | { outcome: "over_budget"; cap: Cap }
  | { outcome: "cancelled"; reason: string }
  | { outcome: "error"; message: string; output?: string };
