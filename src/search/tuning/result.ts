import type { Configuration } from "./configuration.js";

/** How a configuration fared. */
export interface ConfigurationScore {
  /** Empty for the incumbent. */
  configuration: Configuration;
  tasks: number;
  resolved: number;
  /** Totals over those tasks. */
  usd: number;
  seconds: number;
}

export type Claim = "better" | "cheaper";

/** The one test of one challenger, on the holdout. */
export interface HoldoutTest {
  claim: Claim;
  challenger: ConfigurationScore;
  incumbent: ConfigurationScore;
  /** Tasks that the challenger alone resolved. */
  b: number;
  /** Tasks that the incumbent alone resolved. */
  c: number;
  /** The sign test on b and c for `better`; on which side cost less for `cheaper`. */
  p: number;
  /** The share by which total cost fell; negative when it rose. */
  saving: number;
  /** A lower 95% bound on the change in the share resolved. `cheaper` needs it above -0.1. */
  leastGain: number;
}

export type ReasonNotAdopted = "not-significant" | "small-saving" | "may-resolve-fewer";

/** Known before any trial. */
export type TuningObstacle =
  | { kind: "nothing-to-tune" }
  | { kind: "too-few-tasks"; tasks: number; needed: number }
  /** Too little of the holdout is new since it was last used. */
  | { kind: "holdout-used"; fresh: number; needed: number }
  /** What the holdout and the smallest race would take. */
  | { kind: "budget-too-small"; neededUsd: number; neededTrials: number };

export type NoTest =
  | TuningObstacle
  /** No configuration resolved more than the incumbent in the race, or as much for clearly less. */
  | { kind: "incumbent-won" }
  | { kind: "out-of-money" }
  /** Faults left too few tasks to judge by. */
  | { kind: "too-many-dropped" };

export type Decision =
  /** The new values are `test.challenger.configuration`. */
  | { kind: "adopted"; test: HoldoutTest }
  | { kind: "refused"; test: HoldoutTest; reason: ReasonNotAdopted }
  | { kind: "untested"; reason: NoTest };

export type Tuning = Decision & {
  /** Ids of the older tasks, the newest third, and those of either that faults dropped. */
  training: string[];
  holdout: string[];
  dropped: string[];
  /** The names of the parameters that were raced. */
  parameters: string[];
  configurations: number;
  trials: number;
  usd: number;
  /** The race's best and the incumbent, best first, on the tasks that all of them ran: the trade-off. */
  elites: ConfigurationScore[];
};

/** What a tuning would do, for a dry run. It stops sooner when the race is decided sooner. */
export type Estimate =
  | { kind: "ready"; training: string[]; holdout: string[]; parameters: string[]; trials: number; usd: number }
  | { kind: "blocked"; reason: TuningObstacle };
