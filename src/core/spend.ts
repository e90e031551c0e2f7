import type { Cap } from "./run.js";

export interface Spend {
  /** Null when any call's price is unknown. */
  usd: number | null;
  /** Present when the sum is an upper bound: a call's usage was never reported, or its model's price is not listed. */
  estimated?: true;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  ms: number;
}

export interface Capped {
  kind: "capped";
  cap: Cap;
}
