import type { Dependency } from "../../../core/errors.js";
import { spendOf } from "../../../core/ledger.js";
import { paragraphs } from "../../../core/markdown/layout.js";
import { block, prose } from "../../../core/markdown/safe.js";
import { type Obstacle, type Patience, settingsInterval } from "../../../core/patience.js";
import type { LedgerEntry } from "../../../core/ports/ledger-book.js";
import { HOUR_MS } from "../../../core/quota.js";
import { count, dollars, duration } from "../../../core/text.js";
import { TO_STOP } from "../../publish/status.js";

export interface Notice {
  obstacle: Obstacle;
  /** When this run tries again; null when another tries for it. */
  retryAt: number | null;
  /** The run's calls so far. */
  entries: LedgerEntry[];
  patience: Patience;
}

export const WAITS_FOR: Record<Dependency, string> = {
  provider: "the model's provider",
  github: "GitHub",
  installation: "GitHub",
  sandbox: "its sandboxes",
  disk: "room on its disk",
  registry: "a package registry",
  repository: "something that this repository needs",
  settings: "its settings to be mended",
};

/** The comment of a run that is parked, or held back by one that is. */
export function renderNotice({ obstacle, retryAt, entries, patience }: Notice): string {
  const { of, needsMending, message } = obstacle;
  if (of === "settings") return renderSettingsNotice(obstacle, patience);
  const next = retryAt === null ? "Another run keeps trying, and this one waits behind it" : triesAgain(retryAt);
  return paragraphs(
    `**Fix-Me is waiting** for ${WAITS_FOR[of]}. ${spentSoFar(entries)}`,
    (needsMending || retryAt !== null) && prose(message, 3000),
    `**Next:** once that is ${needsMending ? "mended" : "over"}, the run goes on by itself. ${next}. It gives up after ${longSpan(patience.limitMs)}.`,
    TO_STOP,
  );
}

/** It names no time, so that the frequent looks at the file do not each rewrite it. */
function renderSettingsNotice({ message, detail }: Obstacle, { retryMs, limitMs }: Patience): string {
  return paragraphs(
    "**Fix-Me did not start,** because its settings have an error. It is waiting for a mend, and has spent nothing.",
    detail ? block(detail, 8000) : prose(message, 3000),
    `**Next:** mend it on the default branch (\`fix-me config FILE\` checks it), and the run starts by itself. Fix-Me looks again after each merge and at least every ${duration(settingsInterval(retryMs))}, and gives up after ${longSpan(limitMs)}.`,
    TO_STOP,
  );
}

/** Why a run ends that has waited as long as it may. */
export function waitedInVain({ of, message }: Pick<Obstacle, "of" | "message">, { limitMs }: Patience): string {
  return `Fix-Me waited ${longSpan(limitMs)} for ${WAITS_FOR[of]}. ${message}`;
}

export function spent(entries: LedgerEntry[]): string {
  const { usd, inputTokens, outputTokens } = spendOf(entries);
  if (usd === null) return count(inputTokens + outputTokens, "token");
  return usd > 0 ? dollars(usd) : "nothing";
}

function spentSoFar(entries: LedgerEntry[]): string {
  const amount = spent(entries);
  return `This run has spent ${amount}${amount === "nothing" ? "" : ", and its work is kept"}.`;
}

function triesAgain(at: number): string {
  const iso = new Date(at).toISOString();
  return `It tries again at ${iso.slice(11, 19)} UTC on ${iso.slice(0, 10)}`;
}

function longSpan(ms: number): string {
  const hours = Math.round(ms / HOUR_MS);
  if (ms < HOUR_MS) return duration(ms);
  return hours % 24 === 0 ? count(hours / 24, "day") : count(hours, "hour");
}
