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
}

export type Stop =
  /** The run's money or tokens are used up. */
  | { kind: "capped"; cap: Cap }
  /** Only this conversation's steps are. */
  | { kind: "out-of-steps" }
  | { kind: "stuck"; reason: string };
