import type { CalendarUnit } from "../calendar.js";
import type { Dependency } from "../errors.js";
import type { JournalEvent } from "../journal/events.js";
import type { Obstacle } from "../patience.js";
import type { ENDINGS, Trigger } from "../run.js";
import type { TunedVersion } from "../tuned-values.js";

/** A sum of model calls. */
export interface CallTotals {
  /** Of the calls whose price is known. */
  usd: number;
  calls: number;
  unpricedCalls: number;
  inputTokens: number;
  outputTokens: number;
}

export type ListedEnding = (typeof ENDINGS)[number];

/**
 * A run whose worker has died is waiting again, unless the command line began it: then it is abandoned. An ignored one
 * was queued, and then found nothing to do.
 */
export type RunStatus = ListedEnding | "waiting" | "parked" | "running" | "abandoned" | "ignored";

/** Why a run that has not ended is not at work. */
export type RunWait =
  /** `retryAt` is null when another run tries for it. */
  | { for: "outage"; obstacle: Obstacle; since: number; retryAt: number | null }
  | { for: "retry"; at: number }
  | { for: "turn" | "worker" };

export interface RunSummary {
  id: string;
  /** The name of its kind of job. */
  kind: string;
  trigger: Trigger;
  /** By its present name. */
  repository: string;
  /** Its issue's, once that is known. */
  title: string | null;
  createdAt: number;
  status: RunStatus;
  wait: RunWait | null;
  /** What it last told whoever asked, as Markdown, if it is waiting its turn or has ended without a journal's ending. */
  notice: string | null;
  /** The pull request that it opened or replaced. */
  opened: { number: number; state: "open" | "merged" | "closed" } | null;
  /** Its calls that have been settled, and once it has ended all of them. */
  tally: CallTotals;
  reservedUsd: number;
}

/** From `from` until just before `to`. */
export interface Period {
  from: number;
  to: number;
}

/**
 * `was-reproduced`: whatever came of it afterwards. `merged`: the last run that put a patch in a pull request that was
 * merged; a period then holds the merge, and otherwise the run's arrival.
 */
export type RunSelection = ListedEnding | "running" | "waiting" | "parked" | "was-reproduced" | "merged";

export interface RunFilter extends Partial<Period> {
  repository?: string;
  issue?: number;
  kind?: string;
  outcome?: RunSelection;
  /** The run has called it. */
  model?: string;
  /** Each of them must be in the title, in any capitals. */
  words?: string[];
}

export interface QueueState {
  running: number;
  /** The runs that wait for an outage to end, by what it is of. */
  parked: Partial<Record<Dependency, number>>;
  /** By lane: how many wait, parked ones included, and since when the oldest has. */
  waiting: Record<"intake" | "work", { count: number; since: number | null }>;
}

/** The runs that are parked by one cause. `run` is one of them, unless none has a page yet. */
export interface Blockage {
  obstacle: Obstacle;
  runs: number;
  since: number;
  run: string | null;
  /** Null when it is not one repository's. */
  repository: string | null;
}

/** A call that its worker left unsettled counts as spent, at its reservation. One that is under way does not. */
export interface Spending extends CallTotals {
  repository: string;
  model: string;
  isTuning: boolean;
  reservedUsd: number;
}

/** What came of a repository's runs of the kind `fix`, and how many of its pull requests were merged. */
export interface RepositoryResults {
  repository: string;
  runs: number;
  reproduced: number;
  fixed: number;
  merged: number;
}

/** Whole days or whole months, in UTC, of one repository or of all. */
export interface CalendarSpan extends Period {
  unit: CalendarUnit;
  repository?: string;
}

export interface PlacedEvent {
  /** Rises in the order that events were written. */
  position: number;
  event: JournalEvent;
}

/**
 * What the store holds, for an operator to look at. Events that were ignored, and commands that were answered at once,
 * are no runs. Repositories go by their present names. No method keeps this process from answering webhooks.
 */
export interface Records {
  /** Newest first: the nearest ones that are older than the run `after`, or newer than the run `before`. */
  runs(page: RunFilter & { after?: string | null; before?: string; limit: number }): Promise<RunSummary[]>;
  run(id: string): Promise<RunSummary | null>;
  events(run: string, page: { after: number; limit: number }): Promise<PlacedEvent[]>;
  queue(): Promise<QueueState>;
  /** The ten oldest, oldest first. */
  blockages(): Promise<Blockage[]>;
  /** How many of the runs that arrived since then have ended in each way. */
  outcomes(since: number): Promise<Partial<Record<ListedEnding, number>>>;
  /** The calls begun in the period. */
  tally(period: Period & { settledOnly: boolean }): Promise<CallTotals>;
  /** By repository and model. */
  spending(span: CalendarSpan): Promise<Spending[]>;
  /** For each day or month that has any: what runs spent, with tuning left out, and the merges. */
  history(span: CalendarSpan): Promise<{ at: number; usd: number; unpricedCalls: number; merged: number }[]>;
  /** Several rows may be of one repository, here and in `spending`. */
  results(period: Period & { repository?: string }): Promise<RepositoryResults[]>;
  /** The caps with which each repository's last run before that time began. */
  caps(repositories: string[], before: number): Promise<Map<string, { dayUsd: number; monthUsd: number }>>;
  /** Each repository's latest versions, newest first. */
  tunings(each: number): Promise<{ repository: string; versions: TunedVersion[] }[]>;
}
