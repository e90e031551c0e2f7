import type { Remark } from "../issue.js";
import type { JournalEvent } from "../journal/events.js";
import type { Obstacle } from "../patience.js";
import type { CommandLineTrigger, GitHubTrigger, Outcome } from "../run.js";
import type { Backlog } from "./backlog.js";
import type { HeldRun, LastWord } from "./held-run.js";
import type { Housekeeping } from "./housekeeping.js";
import type { Records } from "./records.js";
import type { Repositories } from "./repositories.js";
import type { TuningStore } from "./tuning-store.js";

/** How long a lease lasts after its last renewal. */
export const LEASE_MS = 20_000;

/** A run that has failed in one way for this long may itself be the cause, so another gets to try in its place. */
export const SUSPECT_MS = 10 * 60_000;

/** Starts the `delivery` of a labelling that was found on the issue's timeline. Its webhook may still come. */
export const SCANNED = "labeled-";
/** Starts the `delivery` of each run that `/fix-me retry all` sets off. */
export const RETRIED = "retry-";
/** A webhook and the issue's timeline can date one labelling a moment apart. */
export const SAME_MOMENT_MS = 2000;

/** The kind of job that anyone can cause, by pushing to a pull request. */
export const UNASKED_KIND = "verify-push";

/** Every trigger starts in `intake`, whose jobs are quick. Those that need a model or a sandbox go on to `work`. */
export type Lane = "intake" | "work";

/**
 * Where a worker looks for runs. Those in `work` that were cancelled, or are held back by another's outage, only have
 * to say so, and need no slot there. Runs of `UNASKED_KIND` have a slot of their own, so no maintainer's waits for one.
 */
export type QueueLine = Lane | "cancelled" | "held" | "unasked";

/**
 * A run that a worker took from a lane. In `intake`, `renew` reports no cancellation: that waits for `work`.
 * Its methods wait out an outage of the database, and throw Interrupted before the lease would end.
 */
export interface ClaimedRun extends HeldRun<GitHubTrigger> {
  /** How often in a row its job has thrown. */
  failures: number;
  /** How often its worker has died since its journal last grew. */
  deaths: number;
  /** In the `held` line, what the run that holds it back is waiting for. */
  heldBy: Obstacle | null;
  leave(disposition: Disposition): Promise<void>;
  /** As `release`, and counted as a failure. */
  fail(delayMs: number): Promise<void>;
}

/** A run that could start now. */
export interface ReadyRun {
  id: string;
  generation: number;
}

export interface PullRequestRecord {
  repository: string;
  number: number;
  issue: number;
  state: "open" | "merged" | "closed";
  /** When it came to that state. An older record never replaces a newer one. */
  at: number;
}

/** A repository's spending on issues, tuning left out, and what came of it. */
export interface Accounts {
  /** For calls under way. It is in none of the sums. */
  reservedUsd: number;
  dayUsd: number;
  monthUsd: number;
  totalUsd: number;
  issueUsd: number;
  /** Calls whose price was unknown, which the sums leave out. */
  unpricedCalls: number;
  pullRequests: Record<PullRequestRecord["state"], number>;
}

export interface Parking {
  obstacle: Obstacle;
  delayMs: number;
}

/** How a job leaves a run. */
export type Disposition =
  /** `ignored`: not for Fix-Me, or not from someone who may write. `answered`: a command that needed no run. */
  | ({ kind: "done"; outcome: Outcome | "ignored" | "answered" } & LastWord)
  /** Back to its lane, and not counted as a failure. In `work`, a run's end or a closed pull request wakes it sooner. */
  | { kind: "later"; delayMs: number; notice?: string }
  /** It met an outage. It holds back the runs that need the same thing, and `workedMs` is the time that counts. */
  | ({ kind: "parked"; workedMs: number } & Parking)
  /**
   * It stays behind a parked run. Unless it has `told` its issue so, it is offered again after the delay, and in any case
   * once it has waited for `limitMs`.
   */
  | ({ kind: "held"; told: boolean; limitMs: number } & Parking)
  /**
   * From `intake` to `work`, as this trigger, whose `issue` may differ from the one that was accepted. `job` names its
   * kind. An errand needs no model, so it neither holds runs back nor is held.
   */
  | { kind: "work"; trigger: GitHubTrigger; job: string; isErrand?: boolean };

export interface Cancellation {
  installation: number;
  repository?: string;
  issue?: number;
  label?: string;
  /** Leaves other kinds of job alone. */
  kind?: string;
  /** Leaves intake alone, but for the runs that `/fix-me retry all` has put there. */
  lane?: "work";
  /** Runs triggered after this moment are left alone. */
  at: number;
  reason: string;
}

export class QueueFull extends Error {
  /** What the webhook is answered with, so that GitHub lists it among those to send again. */
  readonly status = 503;

  constructor(limit: number) {
    super(`This installation has ${limit} unfinished runs, which is all that FIX_ME_MAX_QUEUE allows.`);
  }
}

export interface Store {
  /**
   * Queues a run. A delivery seen before, or a label whose run has not ended, changes nothing.
   * Throws QueueFull when its installation has as many unfinished runs as it may.
   */
  accept(trigger: GitHubTrigger): Promise<void>;
  /** Each installation's next run, starting with the one that was served longest ago. */
  ready(line: QueueLine): Promise<ReadyRun[]>;
  /** Takes the lease. Null when the run is not ready any more. */
  claim(line: QueueLine, run: string): Promise<ClaimedRun | null>;
  /** Says how many runs a worker can have in `work` at once. It counts for as long as a lease lasts. */
  attend(worker: string, slots: number): Promise<void>;
  /** A run that no worker will ever take. */
  begin(trigger: CommandLineTrigger): Promise<HeldRun>;
  /** Resolves to how many queued runs it reached. One that waits is woken to say so, and open questions lapse. */
  cancel(cancellation: Cancellation): Promise<number>;
  /** Has the runs that wait for something of this repository's own, such as its settings, try again now. */
  reviveRepository(repository: string): Promise<void>;
  /**
   * Has the issue's fix or follow-up, or with `ofAnyKind` any of its runs, try again now, and the run that holds it back.
   * False when it has no run that waits so.
   */
  reviveIssue(repository: string, issue: number, ofAnyKind?: boolean): Promise<boolean>;
  /** Keeps a comment for each unfinished run on that issue or pull request, once. With no such run, it keeps nothing. */
  hear(where: { repository: string; issue: number }, remark: Remark): Promise<void>;
  recordPullRequest(record: PullRequestRecord): Promise<void>;
  pullRequests(repository: string, state: PullRequestRecord["state"]): Promise<PullRequestRecord[]>;
  accounts(repository: string, issue: number): Promise<Accounts>;
  /** Whether a worker could start the run at once, if it went on to `work` now. */
  placeInQueue(run: string): Promise<{ startsNow: boolean }>;
  /** The repository's runs of `UNASKED_KIND`: those of this UTC day that have begun, and all that still wait to. */
  unaskedToday(repository: string): Promise<{ begun: number; waiting: number }>;
  events(run: string): Promise<JournalEvent[]>;
  repositories: Repositories;
  tuning: TuningStore;
  records: Records;
  backlog: Backlog;
  housekeeping: Housekeeping;
  /** Throws when the database does not answer. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
