import pRetry from "p-retry";
import { type ClaimedRun, LEASE_MS } from "../../core/ports/store.js";
import { Interrupted } from "../../core/run.js";
import type { Database } from "./database.js";

const PATIENCE = {
  retries: Number.POSITIVE_INFINITY,
  minTimeout: 200,
  maxTimeout: 2000,
  maxRetryTime: LEASE_MS * 0.75,
};

/** The same run, for which an outage is a delay. One that outlasts the lease hands the run over, to be resumed. */
export function patient({ isOutage }: Database, run: ClaimedRun): ClaimedRun {
  const isPassing = (error: unknown): boolean => !(error instanceof Interrupted) && isOutage(error);

  async function persist(step: () => unknown): Promise<unknown> {
    try {
      return await pRetry(step, { ...PATIENCE, shouldRetry: ({ error }) => isPassing(error) });
    } catch (cause) {
      throw isPassing(cause) ? Object.assign(new Interrupted({ kind: "handed-over" }), { cause }) : cause;
    }
  }

  const methods = Object.entries(run)
    .filter(([, value]) => typeof value === "function")
    .map(([name, method]) => [name, (...args: unknown[]) => persist(() => method(...args))]);
  return { ...run, ...Object.fromEntries(methods) };
}
