import type { Challenge } from "./challenge.js";
import type { Cap } from "./run.js";
import type { Verdict } from "./verdict.js";

/** One try at a fix. */
export interface Attempt {
  number: number;
  intention: string | null;
  /** The model's own words; null when it stopped before it submitted. */
  summary: string | null;
  title: string | null;
  verdict: Verdict;
  /** Why it stopped short, if it did. Whatever it had changed by then was still judged. */
  stopped: Stop | null;
  /** Present when its patch was chosen among samples. */
  votes?: Votes;
  /** Present when its patch was challenged, or was meant to be. */
  challenge?: Challenge;
}

/** What can drop a sampled patch, in the order that they are met. */
export type Filter = "edits" | "syntax" | "regression" | "reproduction";

export interface Votes {
  samples: number;
  dropped: Record<Filter, number>;
  /** Samples that mean the same as the winner, itself included; 0 when none passed. Any others were outvoted. */
  agreed: number;
}

export type Stop =
  /** The run's money or tokens are used up. */
  | { kind: "capped"; cap: Cap }
  /** Only this conversation's steps are. */
  | { kind: "out-of-steps" }
  | { kind: "stuck"; reason: string };
