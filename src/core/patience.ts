import type { Dependency, Outage } from "./errors.js";
import type { EventKind } from "./journal/events.js";
import { HOUR_MS } from "./quota.js";
import { type Variables, variable } from "./variables.js";

/** How runs wait for an outage to end. Every delay is a multiple of `retryMs`. */
export interface Patience {
  /** How long a run that has just been parked waits before it tries again. */
  retryMs: number;
  /** How long a run waits, without getting any further, before it ends. */
  limitMs: number;
}

/** What a parked run waits for, as it is stored and told to the runs behind it. */
export interface Obstacle {
  of: Dependency;
  needsMending: boolean;
  message: string;
  /** The error in a settings file. What any other side said is not for the public. */
  detail?: string;
  /** GitHub has asked to be left alone, so nothing is posted meanwhile. */
  isQuiet: boolean;
}

export function readPatience(env: Variables): Patience {
  return {
    retryMs: variable(env, "FIX_ME_RETRY_SECONDS") * 1000,
    limitMs: variable(env, "FIX_ME_WAIT_HOURS") * HOUR_MS,
  };
}

/** A third of the wait so far, so that a run is never much later than the outage's end; and no less than was asked. */
export function parkingDelay(
  { retryMs, limitMs }: Patience,
  { of, retryAfterMs = 0 }: Pick<Outage, "of"> & { retryAfterMs?: number },
  waitedMs: number,
): number {
  const longest = of === "settings" ? settingsInterval(retryMs) : 60 * retryMs;
  const delay = Math.max(retryAfterMs, Math.min(longest, Math.max(retryMs, waitedMs / 3)));
  return Math.min(delay, Math.max(retryMs, limitMs - waitedMs));
}

/** Reading a settings file is cheap, and whoever pushes a mend to it is watching. */
export function settingsInterval(retryMs: number): number {
  return 6 * retryMs;
}

/** Whether this event shows that a parked run has got past what it waited for. A reply takes nearly everything. */
export function endsWait(kind: EventKind, of: Dependency): boolean {
  return kind === "model" || kind === "end" || (kind === "start" && of === "settings");
}

export function obstacleOf({ of, needsMending, message, output, retryAfterMs }: Outage): Obstacle {
  const isQuiet = retryAfterMs !== undefined && (of === "github" || of === "installation");
  return { of, needsMending, message, isQuiet, ...(of === "settings" && { detail: output }) };
}
