import { type Variables, variable } from "./variables.js";

export const HOUR_MS = 3600_000;
export const DAY_MS = 24 * HOUR_MS;
/** With less room than this, a disk counts as full. */
export const FULL_DISK_BYTES = 16 * 2 ** 20;

/** `FIX_ME_DISK_GB`, shared out, and how long things are kept that fit. */
export interface Quota {
  snapshotBytes: number;
  /** Mirrors and caches. */
  copyBytes: number;
  journalBytes: number;
  keepMs: number;
}

export function readQuota(env: Variables): Quota {
  const bytes = variable(env, "FIX_ME_DISK_GB") * 1e9;
  return {
    snapshotBytes: 0.7 * bytes,
    copyBytes: 0.2 * bytes,
    journalBytes: 0.1 * bytes,
    keepMs: variable(env, "FIX_ME_KEEP_DAYS") * DAY_MS,
  };
}
