import { createHash } from "node:crypto";
import { Cron } from "croner";

const WEEK_MS = 7 * 24 * 3_600_000;

export function isSchedule(schedule: string): boolean {
  if (schedule === "weekly" || schedule === "never") return true;
  try {
    return /^([^\s:]+ +){4}[^\s:]+$/.test(schedule) && nextDue(schedule, "", Date.now()) !== null;
  } catch {
    return false;
  }
}

/** The first moment after `after` at which a repository's tuning is due; null for never. */
export function nextDue(schedule: string, repository: string, after: number): number | null {
  if (schedule === "never") return null;
  if (schedule !== "weekly") return new Cron(schedule, { timezone: "UTC" }).nextRun(new Date(after))?.getTime() ?? null;
  // Each repository has its own moment of the week, so that they do not all come due at once.
  const moment = createHash("sha256").update(repository).digest().readUInt32BE() % WEEK_MS;
  return after + WEEK_MS - ((after - moment) % WEEK_MS);
}
