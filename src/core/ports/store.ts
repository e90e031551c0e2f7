import type { JournalEvent } from "../journal.js";
import type { Cap, CommandLineTrigger, GitHubTrigger, Outcome, Trigger } from "../run.js";
import type { TuningStore } from "./tuning-store.js";

/** One model call. While it is open, its figures are the worst case that was reserved. */
export interface LedgerEntry {
  path: string;
  agent: string;
  model: string;
  /** Null when the price is unknown. */
  usd: number | null;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  ms: number;
  /** The provider never said what the call used, so it stands at its reservation. */
  estimated: boolean;
}

/** What counts against each cap. The day and month are UTC, and the whole repository's. */
export interface Totals {
  runUsd: number;
  runTokens: number;
  dayUsd: number;
  monthUsd: number;
}

export interface Balance {
  /** With the reservations of calls under way, and without them. */
  committed: Totals;
  settled: Totals;
}

export interface LedgerBook {
  /** Reads the balance and writes the entry that `decide` returns, as one step that no other writer can split. */
  reserve<Decision extends { entry?: LedgerEntry; cap: Cap | null }>(
    decide: (balance: Balance) => Decision,
  ): Promise<Decision & { id: string }>;
  settle(id: string, entry: LedgerEntry): Promise<void>;
  statement(): Promise<Statement>;
}

export interface Statement {
  entries: LedgerEntry[];
  totals: Totals;
  /** What earlier runs on the same issue cost. */
  earlierUsd: number;
}

/** A run that this process holds the lease of. Once the lease is lost, its writes throw Interrupted. */
export interface HeldRun<Cause extends Trigger = Trigger> extends LedgerBook {
  id: string;
  trigger: Cause;
  /** Working time used before this lease. */
  workedMs: number;
  append(event: JournalEvent): Promise<void>;
  /** How the issue's earlier runs ended: their journals' `end` events, oldest first. */
  earlierEnds(): Promise<JournalEvent[]>;
  /** From now on, removing this label cancels the run. */
  follow(label: string): Promise<void>;
  /** Extends the lease. Resolves to why the run should be cancelled, if it should. */
  renew(workedMs: number): Promise<string | null>;
  /** `ignored`: the trigger was not for Fix-Me, or not from someone who may write. */
  finish(outcome: Outcome | "ignored"): Promise<void>;
  /** Puts the run back in the queue, for no worker to take before the delay has passed. */
  release(delayMs: number): Promise<void>;
}

export interface Cancellation {
  installation: number;
  repository?: string;
  issue?: number;
  label?: string;
  /** Runs triggered after this moment are left alone. */
  at: number;
  reason: string;
}

export interface Store {
  /** Queues a run. A delivery seen before, or a label whose run has not ended, changes nothing. */
  accept(trigger: GitHubTrigger): Promise<void>;
  /** The oldest run that waits or whose worker died, and whose issue has no other run under way. */
  claim(): Promise<(HeldRun<GitHubTrigger> & { claims: number }) | null>;
  /** A run that no worker will ever take. */
  begin(trigger: CommandLineTrigger): Promise<HeldRun>;
  cancel(cancellation: Cancellation): Promise<void>;
  events(run: string): Promise<JournalEvent[]>;
  tuning: TuningStore;
  close(): Promise<void>;
}
