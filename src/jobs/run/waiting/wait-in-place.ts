import type { Waiting } from "../../../agents/loop/context.js";
import { outageIn } from "../../../core/errors.js";
import { duration } from "../../../core/text.js";
import type { Lease } from "../../worker/lease.js";
import type { RunServices } from "../services.js";

/** A worker keeps a run through a hiccup, which saves building its sandboxes again. It parks it for anything longer. */
const QUICK_RETRIES = 2;
const LONGEST_HICCUP_MS = 60_000;

/** Waits without leaving the process. The command line has nowhere to park, so it waits for up to `minutes` in all. */
export function waitingInPlace({ patience, log, secrets }: RunServices, lease: Lease, minutes: number): Waiting {
  const { retryMs, limitMs } = patience;
  const isWorker = lease.run.trigger.kind !== "command-line";

  function allowedMs(tries: number): number {
    if (!isWorker) return Math.min(minutes * 60_000, limitMs) - lease.lostMs;
    return tries <= QUICK_RETRIES && lease.parkedMs === null ? LONGEST_HICCUP_MS : 0;
  }

  return {
    retryMs,
    async waitOut(outage, tries) {
      const { needsMending, retryAfterMs = 0 } = outage;
      lease.forgive();
      const allowed = allowedMs(tries);
      if (needsMending || retryAfterMs >= allowed) throw outage;
      const backOff = Math.min(retryMs * 0.2 * 2 ** (tries - 1), 6 * retryMs, allowed);
      const delay = Math.max(retryAfterMs, backOff);
      log.warn({ run: lease.run.id }, `Waiting ${duration(delay)} to try again. ${secrets.hide(outage.message)}`);
      await lease.wait(delay);
    },
  };
}

/** Does `work` again after each outage that can be waited out. It must be safe to repeat, as journalled work is. */
export async function outlasting<Result>({ waitOut }: Waiting, work: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      const outage = outageIn(error);
      if (!outage) throw error;
      await waitOut(outage, tries);
    }
  }
}
