import { ExplainedError, messageOf, rethrowOutage } from "../../../core/errors.js";
import { Interrupted } from "../../../core/run.js";

/**
 * Why work that came after a passing patch ended, in plain text. A patch is not lost to such work, so this throws only
 * for an outage, which the run waits out, and for a run that was cancelled or handed over.
 */
export function reasonToDoWithout(signal: AbortSignal, error: unknown): string {
  const cause: unknown = signal.aborted ? signal.reason : error;
  rethrowOutage(cause);
  if (cause instanceof Interrupted) {
    if (cause.interruption.kind !== "capped") throw error;
    return "The run's time was up.";
  }
  if (signal.aborted) throw error;
  return cause instanceof ExplainedError ? cause.message : `Fix-Me met a fault of its own: ${messageOf(cause)}`;
}
