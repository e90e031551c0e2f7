import type { HeldTuning } from "../../core/ports/tuning-store.js";
import { Interrupted } from "../../core/run.js";
import { startHeartbeat } from "../worker/heartbeat.js";

/** Keeps a tuning ours while `work` runs. Its signal aborts with Interrupted on `stop`, or when the lease is lost. */
export async function whileHeld<Result>(
  held: HeldTuning,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const end = (): void => ended.abort(new Interrupted({ kind: "handed-over" }));
  const stopHeartbeat = startHeartbeat(() => held.renew().catch((error) => error instanceof Interrupted && end()));
  stop.addEventListener("abort", end);
  if (stop.aborted) end();
  try {
    return await work(ended.signal);
  } catch (error) {
    // Interrupted work fails with all kinds of error, so the interruption is reported instead.
    throw ended.signal.aborted ? ended.signal.reason : error;
  } finally {
    stopHeartbeat();
    stop.removeEventListener("abort", end);
  }
}
