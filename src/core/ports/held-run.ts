import type { Dependency } from "../errors.js";
import type { Remark } from "../issue.js";
import type { JournalEvent } from "../journal/events.js";
import type { Outcome, Trigger } from "../run.js";
import type { LedgerBook } from "./ledger-book.js";

/** A run that this process holds the lease of. Once the lease is lost, its writes throw Interrupted. */
export interface HeldRun<Cause extends Trigger = Trigger> extends LedgerBook {
  id: string;
  trigger: Cause;
  /** Working time used before this lease. */
  workedMs: number;
  /** What it was waiting for when it was taken up, and how long it has waited without getting any further. */
  parked: { of: Dependency; forMs: number } | null;
  /** Whether it has been told to wait its turn, under an earlier lease. */
  hasWaitedItsTurn: boolean;
  append(event: JournalEvent): Promise<void>;
  /**
   * The events at one path in the journals of an issue's earlier runs, its part of a triage included, oldest first.
   * An issue from a file has no number to find its runs by, so it gets those of every `reproduce` on the same folder.
   */
  earlier(path: string, issue?: number): Promise<JournalEvent[]>;
  /** What anyone has said on its issue or pull request since it was accepted, oldest first. */
  remarks(): Promise<Remark[]>;
  /**
   * Starts the run and sets its cap aside, unless `whyWait` gives a reason, as one step that no other writer can split.
   * A run that has its turn keeps it across restarts, until it ends.
   */
  takeTurn<Reason>(needs: Needs, whyWait: (crowd: Crowd) => Reason | null): Promise<Reason | null>;
  /** From now on, removing this label cancels the run. */
  follow(label: string): Promise<void>;
  /** Extends the lease. Resolves to why the run should be cancelled, if it should. */
  renew(workedMs: number): Promise<string | null>;
  finish(outcome: Outcome | "ignored" | "answered", last?: LastWord): Promise<void>;
  /** Puts the run back in the queue, for no worker to take before the delay has passed. */
  release(delayMs: number): Promise<void>;
}

export interface Needs {
  capUsd: number;
  /** It may open a pull request that is not open yet. */
  opensPullRequest: boolean;
}

/** What else is going on in the repository. Days and months are UTC. */
export interface Crowd {
  /** What was spent, plus what the runs that have their turn may still spend. */
  promisedDayUsd: number;
  promisedMonthUsd: number;
  /** Those recorded as open, plus those that runs with their turn may open. */
  pullRequests: number;
  /** Older runs that still wait for their turn, by what they need. */
  ahead: Needs[];
}

/** What a run's page shows when its journal has no ending. */
export interface LastWord {
  /** What the run said last, as Markdown. */
  notice?: string;
  /** Its kind of job, if it ends in intake. Without one, what ends there is no run. */
  job?: string;
}
