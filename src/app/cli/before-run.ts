import { setTimeout as sleep } from "node:timers/promises";
import type { Outage } from "../../core/errors.js";
import { readPatience } from "../../core/patience.js";
import { duration } from "../../core/text.js";
import { outlasting } from "../../jobs/run/waiting/wait-in-place.js";

const MOST_RETRIES = 12;

/**
 * Reads what a run starts from, and waits about a minute for GitHub if it must. `budget.minutes` is not known yet,
 * and a host that has never answered may be a mistyped one.
 */
export function beforeRun<Result>(read: () => Promise<Result>): Promise<Result> {
  const { retryMs, limitMs } = readPatience(process.env);
  const endsAt = performance.now() + Math.min(MOST_RETRIES * retryMs, limitMs);
  async function waitOut(outage: Outage): Promise<void> {
    const delay = Math.max(retryMs, outage.retryAfterMs ?? 0);
    if (outage.needsMending || performance.now() + delay > endsAt) throw outage;
    console.error(`Waiting ${duration(delay)} to try again. ${outage.message}`);
    await sleep(delay);
  }
  return outlasting({ retryMs, waitOut }, read);
}
