import { setTimeout as sleep } from "node:timers/promises";
import type { JournalEvent } from "../../core/journal/events.js";
import { endsWait } from "../../core/patience.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import { Interrupted, type Interruption, type Trigger } from "../../core/run.js";
import { startHeartbeat } from "./heartbeat.js";

/** Keeps a run ours while we work on it, and turns every reason to stop into one signal. */
export class Lease<Cause extends Trigger = Trigger> {
  readonly #controller = new AbortController();
  readonly #stopHeartbeat: () => void;
  #deadline: NodeJS.Timeout | undefined;
  #minutes: number | undefined;
  /** The working time, and the moment, at which the run last made progress. */
  #keptMs: number;
  #keptAt = performance.now();
  #lostMs = 0;
  #waiters = 0;
  #parked: HeldRun["parked"];

  constructor(readonly run: HeldRun<Cause>) {
    this.#keptMs = run.workedMs;
    this.#parked = run.parked;
    this.#stopHeartbeat = startHeartbeat(() => this.renew());
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Time under earlier leases counts; time in the queue, with no worker alive or lost to an outage does not. */
  get workedMs(): number {
    return this.#keptMs + (this.#waiters > 0 ? 0 : performance.now() - this.#keptAt);
  }

  /** The time that outages have taken under this lease. */
  get lostMs(): number {
    return this.#lostMs;
  }

  /** How long the run had been parked when it was taken up. Null if it was not, or has since got past the cause. */
  get parkedMs(): number | null {
    return this.#parked?.forMs ?? null;
  }

  /** Told of each event that the run's journal gains. */
  advance({ kind }: JournalEvent): void {
    if (kind === "fault") return;
    this.#keptMs += this.#lap();
    if (this.#parked && endsWait(kind, this.#parked.of)) this.#parked = null;
  }

  /** Gives back the time since the run last made progress, because an outage has wasted it. */
  forgive(): void {
    this.#lostMs += this.#lap();
    this.#setDeadline();
  }

  #lap(): number {
    const began = this.#keptAt;
    this.#keptAt = performance.now();
    return this.#keptAt - began;
  }

  /** Sleeps with the clock stopped. */
  async wait(ms: number): Promise<void> {
    this.#waiters++;
    this.#setDeadline();
    try {
      await sleep(ms, undefined, { signal: this.signal });
    } finally {
      this.#waiters--;
      this.forgive();
    }
  }

  interrupt(interruption: Interruption): void {
    this.#controller.abort(new Interrupted(interruption));
  }

  async renew(): Promise<void> {
    try {
      const reason = await this.run.renew(this.workedMs);
      if (reason !== null) this.interrupt({ kind: "cancelled", reason });
    } catch (error) {
      if (error instanceof Interrupted) this.#controller.abort(error);
      throw error;
    }
  }

  limitMinutes(limit: number): void {
    this.#minutes = limit;
    this.#setDeadline();
  }

  #setDeadline(): void {
    clearTimeout(this.#deadline);
    const limit = this.#minutes;
    if (limit === undefined || this.#waiters > 0 || this.signal.aborted) return;
    const expire = (): void => this.interrupt({ kind: "capped", cap: { key: "budget.minutes", limit } });
    this.#deadline = setTimeout(expire, Math.max(0, limit * 60_000 - this.workedMs));
  }

  /** Whatever still hangs on the signal, such as a hold on a snapshot, is let go. */
  end(): void {
    this.interrupt({ kind: "handed-over" });
    this.#stopHeartbeat();
    clearTimeout(this.#deadline);
  }
}
