import type { JournalEvent } from "../journal/events.js";
import type { InRepository } from "../run.js";
import type { TunedValues, TunedVersion } from "../tuned-values.js";
import type { HeldRun } from "./held-run.js";
import type { LedgerEntry } from "./ledger-book.js";

/** The tuned values that a run uses: those that no maintainer has overruled. */
export interface TunedInForce {
  version: number;
  values: TunedValues;
}

export interface Appointment {
  schedule: string;
  /** Null for never. */
  dueAt: number | null;
}

export interface FinishedRun {
  issue: number | null;
  start: JournalEvent<"start">;
  end: JournalEvent<"end">;
  entries: LedgerEntry[];
}

/** The sole right to tune one repository. Once its lease is lost, `renew` and `keep` throw Interrupted. */
export interface HeldTuning extends InRepository {
  renew(): Promise<void>;
  /** What this or an earlier tuning of the repository kept, as plain JSON; null when there is nothing. */
  recall<Value>(key: string): Promise<Value | null>;
  keep(key: string, value: unknown): Promise<void>;
  /** Without a next appointment, a tuning that was due stays due. */
  release(next?: Appointment): Promise<void>;
}

export interface TuningStore {
  /** Oldest first. */
  versions(repository: string): Promise<TunedVersion[]>;
  /** Throws an ExplainedError when that number is taken, since the values then changed meanwhile. */
  addVersion(repository: string, version: TunedVersion): Promise<void>;
  /** An appointment that was made by the same schedule stands. */
  appoint(target: { repository: string; installation: number }, appointment: Appointment): Promise<void>;
  /** The tuning that has been due for longest. Null while a maintainer's run waits or is under way. */
  claimDue(): Promise<(HeldTuning & { installation: number; schedule: string }) | null>;
  /** Whether or not it is due. Null when somebody else holds it. */
  hold(repository: string): Promise<HeldTuning | null>;
  /** Whether any maintainer's run waits or is under way. */
  hasRuns(): Promise<boolean>;
  /** The latest runs that got as far as a checkout and ended, oldest first. Trials and follow-ups are not among them. */
  finishedRuns(repository: string, limit: number): Promise<FinishedRun[]>;
  /** A run whose day and month are those of the repository's trials, apart from its issues'. */
  beginTrial(repository: string): Promise<HeldRun>;
  /** What the repository's trials have cost in this UTC month. */
  monthUsd(repository: string): Promise<number>;
}
