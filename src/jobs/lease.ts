import type { HeldRun } from "../core/ports/store.js";
import { Interrupted, type Interruption, type Trigger } from "../core/run.js";

const HEARTBEAT_MS = 1000;

/** Keeps a run ours while we work on it, and turns every reason to stop into one signal. */
export class Lease<Cause extends Trigger = Trigger> {
  readonly #controller = new AbortController();
  readonly #since = performance.now();
  readonly #heartbeat: NodeJS.Timeout;
  #deadline: NodeJS.Timeout | undefined;
  #beating = false;

  constructor(readonly run: HeldRun<Cause>) {
    this.#heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  async #beat(): Promise<void> {
    if (this.#beating) return;
    this.#beating = true;
    // A beat that fails for any other cause is only late: the next write finds out whether the lease outlived it.
    await this.renew().catch(() => {});
    this.#beating = false;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Time under earlier leases counts; time in the queue, or with no worker alive, does not. */
  get workedMs(): number {
    return this.run.workedMs + performance.now() - this.#since;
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
    const expire = (): void => this.interrupt({ kind: "capped", cap: { key: "budget.minutes", limit } });
    this.#deadline = setTimeout(expire, Math.max(0, limit * 60_000 - this.workedMs));
  }

  /** Whatever still hangs on the signal, such as a hold on a snapshot, is let go. */
  end(): void {
    this.interrupt({ kind: "handed-over" });
    clearInterval(this.#heartbeat);
    clearTimeout(this.#deadline);
  }
}
