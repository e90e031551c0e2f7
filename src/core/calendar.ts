// Caps count by the day and the month in UTC. Times are milliseconds since the epoch.

export type CalendarUnit = "day" | "month";

export const ALL_TIME = { from: 0, to: Number.MAX_SAFE_INTEGER };

/** The start of the day or month that holds `at`, or of the one that many later. */
export function startOf(unit: CalendarUnit, at: number, later = 0): number {
  const date = new Date(at);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
  return unit === "day" ? Date.UTC(year, month, date.getUTCDate() + later) : Date.UTC(year, month + later);
}

/** The day or month that holds `at`. */
export function periodOf(unit: CalendarUnit, at: number): { unit: CalendarUnit; from: number; to: number } {
  return { unit, from: startOf(unit, at), to: startOf(unit, at, 1) };
}
