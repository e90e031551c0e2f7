import type { Configuration } from "./configuration.js";
import type { Space } from "./space.js";

export interface NamedTask {
  /** The same in every tuning. */
  id: string;
}

/** One configuration's try at one task. Reaching a cap of its own counts as unresolved. */
export interface Measure {
  resolved: boolean;
  usd: number;
  seconds: number;
}

export type TrialResult =
  | ({ kind: "measured" } & Measure)
  /** A provider's or sandbox's fault outlasted its retries. The task is dropped for every configuration. */
  | { kind: "dropped"; usd: number }
  /** Money ran out by the caller's own books. The tuning ends with no change. */
  | { kind: "out-of-money" };

export interface TuningBudget {
  usd: number;
  /** The most trials, the holdout's included. It binds when no price is known, so it must be finite. */
  trials: number;
  /** The cap that the caller puts on one trial. No trial starts with less than this left. */
  mostUsdPerTrial: number;
  /** A guess, say from past runs, that plans the work until trials have been measured. */
  usualUsdPerTrial: number;
}

export interface Problem<Mined extends NamedTask> {
  /** Oldest first. */
  tasks: Mined[];
  space: Space;
  budget: TuningBudget;
  /** Also picks the parameters to race, so give each tuning a new one, and keep it and the budget when resuming. */
  seed: string;
  /** The `holdout` of the last result that had a `test`; empty before the first. */
  lastHoldout: string[];
  /**
   * Called one at a time, at most once for a task and configuration. A cached result must give the cost that it first
   * had, so that a resumed tuning makes the same choices. What it throws, `tune` throws.
   */
  trial(task: Mined, configuration: Configuration, phase: "race" | "holdout"): Promise<TrialResult>;
}
