import type { Dependency } from "../errors.js";
import type { JournalEvent } from "../journal/events.js";
import type { Outcome, Trigger } from "../run.js";
import type { TunedVersion } from "./tuning-store.js";

/** A sum of model calls. */
export interface Tally {
  /** Of the calls whose price is known. */
  usd: number;
  calls: number;
  unpricedCalls: number;
  inputTokens: number;
  outputTokens: number;
}

/** `answered`: it had only words to give, as a check has. */
export type Ending = Outcome | "answered";

export interface RunSummary {
  id: string;
  /** The name of its kind of job. */
  kind: string;
  trigger: Trigger;
  createdAt: number;
  /** A run whose worker has died is waiting again, unless the command line began it: then it is abandoned. */
  status: Ending | "waiting" | "parked" | "running" | "abandoned";
  /** Its calls that have been settled, and once it has ended all of them. */
  tally: Tally;
}

export interface Activity {
  outcomes: Partial<Record<Ending, number>>;
  running: number;
  /** The runs that wait for an outage to end, by what it is of. */
  parked: Partial<Record<Dependency, number>>;
  /** By lane: how many wait, and since when the oldest has. */
  waiting: Record<"intake" | "work", { count: number; since: number | null }>;
}

export interface Day {
  /** Midnight, UTC. */
  at: number;
  usd: number;
  /** The part of `usd` that tuning spent. */
  tuningUsd: number;
  unpricedCalls: number;
  merged: number;
}

export interface PlacedEvent {
  /** Rises in the order that events were written. */
  position: number;
  event: JournalEvent;
}

/** What the store holds, for an operator to look at. Events that were ignored, or answered in intake, are no runs. */
export interface Records {
  /** Newest first, from the one after the run `after`. */
  runs(page: { after: string | null; limit: number }): Promise<RunSummary[]>;
  run(id: string): Promise<RunSummary | null>;
  events(run: string, page: { after: number; limit: number }): Promise<PlacedEvent[]>;
  activity(): Promise<Activity>;
  /** The calls begun from `from` until just before `to`. */
  tally(period: { from: number; to: number; settledOnly: boolean }): Promise<Tally>;
  /** The days since then on which a model was called or a pull request merged. */
  days(since: number): Promise<Day[]>;
  /** Each repository's latest versions, newest first. */
  tunings(each: number): Promise<{ repository: string; versions: TunedVersion[] }[]>;
}
