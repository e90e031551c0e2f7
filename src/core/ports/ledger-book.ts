import type { Cap } from "../run.js";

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
  statement(): Promise<CostStatement>;
}

export interface CostStatement {
  entries: LedgerEntry[];
  totals: Totals;
  /** What earlier runs on the same issue cost. */
  earlierUsd: number;
}
