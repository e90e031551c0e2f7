import type { Command, CommandSpec } from "../core/command.js";
import type { Collaboration, PullRequestState } from "../core/ports/collaboration.js";
import type { PullRequest } from "../core/ports/forge.js";
import type { Disposition } from "../core/ports/store.js";
import type { CommentRef, GitHubTrigger, Outcome } from "../core/run.js";
import type { Job, OnIssue } from "./run/job.js";
import type { RefusedRequest } from "./worker/admit.js";
import type { Guarded } from "./worker/guard/guarded.js";
import type { JobDeps } from "./worker/job-deps.js";
import type { Lease } from "./worker/lease.js";

/** A kind of job: what asks for it, what it needs, and how it runs. `kinds.ts` lists them all. */
export type JobKind = QuickKind | QueuedKind;

interface Triggered {
  /** Stored with each queued run, and shown on the pages. */
  name: string;
  /** A command with one of these verbs always comes to this kind. */
  commands?: CommandSpec[];
  /** Whether it takes a trigger that holds no command with a verb. */
  takes?(trigger: GitHubTrigger, command: Command | null): boolean;
}

/** A trigger as intake sees it. Whoever asked may write to the repository, unless it is an answer on an issue. */
export interface JobRequest {
  forge: Guarded<Collaboration>;
  trigger: GitHubTrigger;
  command: Command | null;
  /** Anyone's pull request, for a comment, a review or CI's news on one. */
  pull: PullRequestState | null;
  /** The issue that the work is for. Null on a pull request that is not Fix-Me's. */
  issue: number | null;
}

/** Answered in intake. It needs no sandbox, and gets no journal and no page. */
export interface QuickKind extends Triggered {
  lane: "intake";
  answer(deps: JobDeps, request: JobRequest): Promise<Disposition>;
}

/** Waits for a worker, and is parked through an outage. Through `executeRun` it gets a journal and a page. */
export type QueuedKind = Queued &
  (
    | { needsIssue: false; plan(deps: JobDeps, job: QueuedJob): Promise<RunPlan | null> }
    /** The issue is read for it. Closing the issue or removing the label cancels the run. */
    | {
        needsIssue: true;
        plan(deps: JobDeps, job: QueuedJob & OnIssue): Promise<RunPlan | Postponed | Declined | null>;
      }
  );

interface Queued extends Triggered {
  lane: "work";
  /**
   * Whether it may spend. If so, its cap must be one that the day's and the month's allow, it waits for faulty settings
   * to be mended, and it waits behind other runs' outages. If not, it is never held back by another run.
   */
  needsModel: boolean;
  /** What it waits its turn for: nothing, room in the budget, or that and room under `budget.open_pull_requests`. */
  turn: "none" | "budget" | "pull-request";
  /** A quick look in intake, before the settings are read. Without it, every request is taken. */
  screen?(deps: JobDeps, request: JobRequest): Promise<Screening | "ignored">;
}

export interface Screening {
  refusal?: RefusedRequest | null;
  /** In place of the trigger that arrived, and of the comment that gets a reaction. */
  trigger?: GitHubTrigger;
  comments?: CommentRef[];
}

/** A job that a worker of the App has taken up. */
export interface QueuedJob extends Job {
  lease: Lease<GitHubTrigger>;
  forge: Guarded<Collaboration>;
  command: Command | null;
  /** Writes the one answer to the command, and rewrites it on each later call. Notices of waiting go there too. */
  reply(markdown: string): Promise<void>;
}

/** What a kind will do, found out without spending. Null in its place means that nothing is left to do. */
export interface RunPlan {
  /** The branch of the pull request that it opens or updates. */
  branch?: string;
  /** The pull request under which its status comment goes, if not under the issue. */
  pull?: PullRequest;
  /** For a kind that seldom needs a model: why this run does. It then needs a cap that can be met, and waits for room. */
  whyItSpends?: string;
  /** Why it is no longer wanted, if it is not. */
  withdrawn?: string | null;
  run(): Promise<{ outcome: Outcome | "answered"; pullRequest: PullRequest | null }>;
}

/** It is too soon to know whether there is anything to do. The run is planned again after the delay, in silence. */
export interface Postponed {
  delayMs: number;
}

/** The request cannot be carried out. `refusal` is its one reply. */
export interface Declined {
  refusal: string;
}

/** The kinds that take a trigger, in the list's order. At most one of them may be a queued kind. */
export function kindsTaking(kinds: JobKind[], trigger: GitHubTrigger, command: Command | null): JobKind[] {
  return kinds.filter((kind) =>
    command?.kind === "verb"
      ? kind.commands?.some(({ verb }) => verb === command.verb)
      : kind.takes?.(trigger, command),
  );
}

export function queuedKindFor(
  kinds: JobKind[],
  trigger: GitHubTrigger,
  command: Command | null,
): QueuedKind | undefined {
  return kindsTaking(kinds, trigger, command).find((kind) => kind.lane === "work");
}

export function commandsOf(kinds: JobKind[]): CommandSpec[] {
  return kinds.flatMap(({ commands }) => commands ?? []);
}
