import { spansOf } from "../../core/markdown/parse.js";
import type { Ending, RunSummary, Tally } from "../../core/ports/records.js";
import { dollars } from "../../core/text.js";

export interface Badge {
  label: string;
  tone: "good" | "warn" | "bad" | "busy" | "quiet";
}

const ENDINGS: Record<Ending, Badge> = {
  fixed: { label: "Fixed", tone: "good" },
  unverified: { label: "Unverified", tone: "warn" },
  proved: { label: "Proved", tone: "good" },
  unproved: { label: "Unproved", tone: "warn" },
  broken: { label: "Broken", tone: "bad" },
  not_reproduced: { label: "Not reproduced", tone: "quiet" },
  needs_info: { label: "Needs information", tone: "quiet" },
  not_fixed: { label: "Not fixed", tone: "bad" },
  over_budget: { label: "Over budget", tone: "warn" },
  cancelled: { label: "Cancelled", tone: "quiet" },
  answered: { label: "Answered", tone: "quiet" },
  error: { label: "Error", tone: "bad" },
};
export const OUTCOMES = Object.keys(ENDINGS) as Ending[];

const BADGES: Record<string, Badge> = {
  ...ENDINGS,
  waiting: { label: "Waiting", tone: "quiet" },
  parked: { label: "Parked", tone: "warn" },
  running: { label: "Running", tone: "busy" },
  abandoned: { label: "Abandoned", tone: "quiet" },
  failed: { label: "Failed", tone: "bad" },
};

export function badge(status: RunSummary["status"] | "failed"): Badge {
  return BADGES[status] ?? { label: status, tone: "quiet" };
}

export function isUnfinished(status: RunSummary["status"]): boolean {
  return status === "running" || status === "waiting" || status === "parked";
}

export const figure = (amount: number): string => amount.toLocaleString("en-US");

/** An unknown price is never shown as zero. */
export function money({ usd, unpricedCalls }: Pick<Tally, "usd" | "unpricedCalls">): string {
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

/** A sentence of Markdown, cut at its code spans. No other markup in it is read. */
export function phrases(markdown: string): { text: string; code?: string }[] {
  const spans = spansOf(markdown, ["inlineCode"]);
  const parts = spans.map(({ start, end }, index) => ({
    text: markdown.slice(spans[index - 1]?.end ?? 0, start),
    code: markdown.slice(start, end).replace(/^`+ ?| ?`+$/g, ""),
  }));
  return [...parts, { text: markdown.slice(spans.at(-1)?.end ?? 0) }];
}
