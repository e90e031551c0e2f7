import { setTimeout as sleep } from "node:timers/promises";
import type { Budget } from "./config/schema.js";
import type { LedgerBook, LedgerEntry, Totals } from "./ports/ledger-book.js";
import type { Model, Usage } from "./ports/model.js";
import type { Cap } from "./run.js";
import type { Capped, Spend } from "./spend.js";

export interface PlannedCall {
  path: string;
  agent: string;
  model: string;
  /** No tokeniser makes more tokens of a request than it has bytes. */
  requestBytes: number;
  /** A tighter bound, where the provider has already counted most of the request. */
  inputAtMost?: number;
  maxOutputTokens: number;
}

export interface Reservation {
  kind: "reserved";
  id: string;
  outputTokens: number;
  /** `unknown` leaves the call at its reservation; `free` is a request that the provider refused. */
  settle(usage: Usage | "unknown" | "free"): Promise<LedgerEntry>;
}

/** A reply with less room than this cannot hold a thought and a tool call. */
const LEAST_USEFUL_OUTPUT = 512;
const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };

/** The first cap that spending this much more would pass. */
export function capPassed(budget: Budget, totals: Totals, more: { usd: number | null; tokens: number }): Cap | null {
  // An unknown price is still more than nothing.
  const passes = (spent: number, limit: number): boolean =>
    more.usd === null ? spent >= limit : spent + more.usd > limit;
  const caps: [keyof Budget, boolean][] = [
    ["usd_per_issue", passes(totals.runUsd, budget.usd_per_issue)],
    ["usd_per_day", passes(totals.dayUsd, budget.usd_per_day)],
    ["usd_per_month", passes(totals.monthUsd, budget.usd_per_month)],
    ["tokens", totals.runTokens + more.tokens > budget.tokens],
  ];
  const key = caps.find(([, passed]) => passed)?.[0];
  return key ? { key: `budget.${key}`, limit: budget[key] } : null;
}

/** Holds a run to its budget: each call's worst case is reserved before it is sent, and settled afterwards. */
export class Ledger {
  constructor(
    readonly book: LedgerBook,
    readonly budget: Budget,
    private readonly prices: Pick<Model, "price" | "worstPrice" | "priceIsEstimate">,
    /** Providers add tokens and fees of their own. Once seen, they are expected of every later call. */
    private readonly seen = { hiddenInput: 0, dearestOverrun: 0, lastOutput: 0 },
  ) {}

  /** The same book, with only a part of the run's dollars and tokens to spend from it. */
  share(part: number): Ledger {
    const { usd_per_issue, tokens } = this.budget;
    return new Ledger(
      this.book,
      { ...this.budget, usd_per_issue: usd_per_issue * part, tokens: tokens * part },
      this.prices,
      this.seen,
    );
  }

  /** Learns from a finished call, also from one that a resumed run finds in its journal. */
  observe(call: PlannedCall, usage: Usage): void {
    const { seen, prices } = this;
    const usd = prices.price(call.model, usage) ?? 0;
    if (usd > (prices.worstPrice(call.model, usage.inputTokens, usage.outputTokens) ?? 0) + 1e-9)
      seen.dearestOverrun = Math.max(seen.dearestOverrun, usd);
    seen.hiddenInput = Math.max(seen.hiddenInput, usage.inputTokens - call.requestBytes);
    seen.lastOutput = usage.outputTokens;
  }

  /** Shrinks the output allowance to what is left. Waits while only calls under way stand in its way. */
  async reserve(call: PlannedCall, signal: AbortSignal): Promise<Reservation | Capped> {
    const least = Math.min(call.maxOutputTokens, Math.max(LEAST_USEFUL_OUTPUT, this.seen.lastOutput));
    for (;;) {
      signal.throwIfAborted();
      const { id, entry, cap } = await this.book.reserve(({ committed, settled }) => {
        const fits = (output: number): boolean => !this.#capFor(call, output, committed);
        if (!fits(least)) return { entry: undefined, cap: this.#capFor(call, least, settled) };
        return { entry: this.#worstCase(call, largest(least, call.maxOutputTokens, fits)), cap: null };
      });
      if (entry) return this.#reservation(id, call, entry);
      if (cap) return { kind: "capped", cap };
      await sleep(250, undefined, { signal });
    }
  }

  #worstCase(call: PlannedCall, outputTokens: number): LedgerEntry {
    const { path, agent, model } = call;
    const inputTokens = Math.min(
      call.requestBytes + this.seen.hiddenInput,
      call.inputAtMost ?? Number.POSITIVE_INFINITY,
    );
    const listed = this.prices.worstPrice(model, inputTokens, outputTokens);
    const usd = this.seen.dearestOverrun > 0 ? Math.max(listed ?? 0, this.seen.dearestOverrun) : listed;
    return { path, agent, model, usd, inputTokens, outputTokens, cachedTokens: 0, ms: 0, estimated: true };
  }

  #capFor(call: PlannedCall, output: number, totals: Totals): Cap | null {
    const { usd, inputTokens } = this.#worstCase(call, output);
    const cap = capPassed(this.budget, totals, { usd, tokens: inputTokens + output });
    const restsOnEstimate = cap?.key.includes("usd") && this.prices.priceIsEstimate?.(call.model);
    return cap && restsOnEstimate ? { ...cap, unlistedModel: call.model } : cap;
  }

  #reservation(id: string, call: PlannedCall, reserved: LedgerEntry): Reservation {
    const began = Date.now();
    const settle: Reservation["settle"] = async (usage) => {
      const entry = {
        ...reserved,
        ...(usage === "unknown" ? {} : this.#charge(call, usage)),
        ms: Date.now() - began,
      };
      await this.book.settle(id, entry);
      return entry;
    };
    return { kind: "reserved", id, outputTokens: reserved.outputTokens, settle };
  }

  #charge(call: PlannedCall, usage: Usage | "free"): Partial<LedgerEntry> {
    const { inputTokens, outputTokens, cachedTokens } = usage === "free" ? NO_USAGE : usage;
    const usd = usage === "free" ? 0 : this.prices.price(call.model, usage);
    if (usage !== "free") this.observe(call, usage);
    const estimated = usage !== "free" && usage.usd === undefined && this.prices.priceIsEstimate?.(call.model) === true;
    return { usd, inputTokens, outputTokens, cachedTokens, estimated };
  }
}

/** The largest whole number from `low` to `high` that fits, given that `low` does. */
function largest(low: number, high: number, fits: (value: number) => boolean): number {
  if (low >= high || fits(high)) return Math.max(low, high);
  const middle = Math.ceil((low + high) / 2);
  return fits(middle) ? largest(middle, high - 1, fits) : largest(low, middle - 1, fits);
}

export function spendOf(entries: LedgerEntry[]): Spend {
  const sum = (of: (entry: LedgerEntry) => number): number => entries.reduce((total, entry) => total + of(entry), 0);
  return {
    usd: entries.some(({ usd }) => usd === null) ? null : Number(sum(({ usd }) => usd ?? 0).toFixed(10)),
    ...(entries.some(({ estimated }) => estimated) && { estimated: true }),
    calls: entries.length,
    inputTokens: sum(({ inputTokens }) => inputTokens),
    outputTokens: sum(({ outputTokens }) => outputTokens),
    cachedTokens: sum(({ cachedTokens }) => cachedTokens),
    ms: sum(({ ms }) => ms),
  };
}
