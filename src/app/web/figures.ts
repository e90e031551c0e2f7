import type { CallTotals, ListedEnding, RunStatus } from "../../core/ports/records.js";
import { dollars } from "../../core/text.js";
import type { Verdict } from "../../core/verdict.js";

export interface Badge {
  label: string;
  tone: "good" | "warn" | "bad" | "busy" | "quiet";
}

const ENDINGS: Record<ListedEnding, Badge> = {
  fixed: { label: "Fixed", tone: "good" },
  unverified: { label: "Unverified", tone: "warn" },
  proved: { label: "Proved", tone: "good" },
  unproved: { label: "Unproved", tone: "warn" },
  broken: { label: "Broken", tone: "bad" },
  reproduced: { label: "Reproduced", tone: "good" },
  not_reproduced: { label: "Not reproduced", tone: "quiet" },
  needs_info: { label: "Needs information", tone: "quiet" },
  not_fixed: { label: "Not fixed", tone: "bad" },
  over_budget: { label: "Over budget", tone: "warn" },
  cancelled: { label: "Cancelled", tone: "quiet" },
  answered: { label: "Answered", tone: "quiet" },
  error: { label: "Error", tone: "bad" },
};

const BADGES: Record<RunStatus, Badge> = {
  ...ENDINGS,
  waiting: { label: "Waiting", tone: "quiet" },
  parked: { label: "Parked", tone: "warn" },
  running: { label: "Running", tone: "busy" },
  abandoned: { label: "Abandoned", tone: "quiet" },
  ignored: { label: "Nothing to do", tone: "quiet" },
};

/** Not the outcomes' words, since a patch can pass and then not be delivered. */
export const VERDICT_BADGES: Record<Verdict["result"], Badge> = {
  fixed: { label: "Passed", tone: "good" },
  unverified: { label: "Lacks proof", tone: "warn" },
  failed: { label: "Failed", tone: "bad" },
};

export function badge({ status, notice }: { status: RunStatus; notice?: string | null }): Badge {
  return status === "answered" && notice ? { label: "Refused", tone: "quiet" } : BADGES[status];
}

export const capitalised = (text: string): string => text.replace(/^./, (letter) => letter.toUpperCase());

export function isUnfinished(status: RunStatus): boolean {
  return status === "running" || status === "waiting" || status === "parked";
}

export const figure = (amount: number): string => amount.toLocaleString("en-US");

/** An unknown price is never shown as zero. */
export function money({ usd, unpricedCalls }: Pick<CallTotals, "usd" | "unpricedCalls">): string {
  if (unpricedCalls === 0) return dollars(usd);
  return usd > 0 ? `over ${dollars(usd)}` : "unknown";
}

export const dayName = (at: number): string =>
  new Date(at).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export function moment(at: number): { iso: string; text: string } {
  const iso = new Date(at).toISOString();
  return { iso, text: `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC` };
}

export const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;
