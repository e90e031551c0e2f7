import type { JournalEvent } from "../../core/journal/events.js";
import type { RunResult } from "../../core/journal/result.js";
import type { PlacedEvent, RunSummary, Tally } from "../../core/ports/records.js";
import type { Trigger } from "../../core/run.js";
import { nameOf } from "../../core/run.js";
import { count } from "../../core/text.js";
import { diffView } from "./diff.js";
import { entryOf, readable } from "./entry.js";
import { badge, figure, isUnfinished, moment, money } from "./figures.js";
import { roundsView, verdictView } from "./judging.js";
import { Outline } from "./outline.js";
import { filePage, type Page } from "./templates.js";
import { timelineOf } from "./timeline.js";

/** A journal alone does not say which run it is of. */
type Run = Pick<RunSummary, "status" | "tally"> & Partial<RunSummary>;

export interface Portion {
  /** The events that the page spells out. The rest of it is about the whole run. */
  events: PlacedEvent[];
  /** Where the events that follow them are, and whether there are some already. Null when there will be none. */
  next: { href: string; ready: boolean } | null;
}

const CAUSES: Record<string, string> = {
  "pull-comment": "Follow-up on a comment",
  review: "Follow-up on a review",
  ci: "Follow-up on a failed check",
  "command-line": "Run from the command line",
};

export function titleOf(trigger: Trigger, kind = "fix"): string {
  const subject = "title" in trigger && trigger.title;
  if (kind === "fix" || kind === "follow-up") return subject || CAUSES[trigger.kind] || "Run";
  return [kind.replace(/^./, (letter) => letter.toUpperCase()), subject].filter(Boolean).join(": ");
}

export const placeOf = (trigger: Trigger): string => nameOf(trigger) + (trigger.issue ? `#${trigger.issue}` : "");

function figuresOf(tally: Tally): object {
  const { calls, inputTokens, outputTokens } = tally;
  return { calls: figure(calls), input: figure(inputTokens), output: figure(outputTokens), cost: money(tally) };
}

function conversations(outline: Outline, events: PlacedEvent[]): object[] {
  return [...outline.threads.values()].map((thread) => ({
    id: thread.id,
    name: thread.name,
    size: count(thread.steps.length, "step"),
    entries: events
      .filter(({ position }) => outline.threadAt.get(position) === thread)
      .map(({ position, event }) => ({ id: `event-${position}`, ...entryOf(event) })),
  }));
}

function change({ end, verdicts }: Outline): object | null {
  const patch = end?.patch || verdicts.at(-1)?.patch;
  return patch ? { ...diffView(patch), isCandidate: !end?.patch } : null;
}

export function runPage(run: Run, outline: Outline, { events, next }: Portion): Page {
  const { id, status, trigger, createdAt, tally } = run;
  const { start, end, usage } = outline;
  const title = start?.issue?.title ?? (trigger ? titleOf(trigger, run.kind) : "Run");
  const unlisted = tally.calls - usage.reduce((total, { calls }) => total + calls, 0);
  const isLive = isUnfinished(status);
  const view = {
    id,
    title,
    next,
    isLive,
    badge: badge(status),
    place: trigger && placeOf(trigger),
    created: createdAt && moment(createdAt),
    base: start && `${start.base.branch} at ${start.base.commit.slice(0, 7)}`,
    pullRequest: /^https?:\/\//.test(end?.pullRequest?.url ?? "") && end?.pullRequest,
    issue: start?.issue && readable(start.issue.body),
    report: end && { text: end.report, open: !end.patch },
    bill: end?.cost,
    total: figuresOf(tally),
    usage: usage.map((row) => ({ agent: row.agent, model: row.model, ...figuresOf(row) })),
    unlisted: !isLive && unlisted > 0 && count(unlisted, "call"),
    timeline: timelineOf([...outline.threads.values()], status === "running" ? Date.now() : null),
    rounds: roundsView(outline),
    hasVerdicts: outline.verdicts.length > 0,
    verdicts: outline.verdicts
      .filter((each) => events.some(({ position }) => position === each.position))
      .map(verdictView),
    change: change(outline),
    conversations: conversations(outline, events),
  };
  return { template: "run", title, view };
}

/** A finished run's page, as one file that needs no other. */
export function runFile({ outcome, spend }: RunResult, journal: JournalEvent[]): string {
  const events = journal.map((event, index) => ({ position: index + 1, event }));
  const outline = new Outline();
  for (const event of events) outline.add(event);
  const tally = { ...spend, usd: spend.usd ?? 0, unpricedCalls: Number(spend.usd === null) };
  const createdAt = journal[0] && Date.parse(journal[0].at);
  return filePage(runPage({ status: outcome, tally, createdAt }, outline, { events, next: null }));
}
