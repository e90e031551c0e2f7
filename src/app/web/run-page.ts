import type { JournalEvent } from "../../core/journal/events.js";
import type { CallTotals, PlacedEvent, RunSummary } from "../../core/ports/records.js";
import { count, dollars } from "../../core/text.js";
import { changeView } from "./change.js";
import { entryOf, readable } from "./entry.js";
import { evidenceView } from "./evidence.js";
import { badge, capitalised, figure, isUnfinished, moment, money } from "./figures.js";
import { roundsView, verdictView } from "./judging.js";
import { gitHubLinks, placeOf, runsAddress, titleOf } from "./links.js";
import { othersMarkdown, ownMarkdown } from "./markdown.js";
import { isOffer, openingOf, type ShownRun } from "./opening.js";
import { outlineOf, type RunOutline } from "./outline.js";
import { filePage, type Page } from "./templates.js";
import { timelineOf } from "./timeline.js";

/** What a run's page links to. */
export interface RunNeighbours {
  /** The address of GitHub's own pages. */
  github: URL | null;
  /** The latest other runs on the same issue. */
  others: RunSummary[];
}

export interface Portion {
  /** The events that the page spells out. The rest of it is about the whole run. */
  events: PlacedEvent[];
  /** Where the events that follow them are, and whether there are some already. Null when there will be none. */
  next: { href: string; ready: boolean } | null;
}

function figuresOf(tally: CallTotals): object {
  const { calls, inputTokens, outputTokens } = tally;
  return { calls: figure(calls), input: figure(inputTokens), output: figure(outputTokens), cost: money(tally) };
}

function conversations(outline: RunOutline, events: PlacedEvent[]): object[] {
  return [...outline.threads.values()].map((thread) => ({
    id: thread.id,
    name: thread.name,
    size: count(thread.steps.length, "step"),
    entries: events
      .filter(({ position }) => outline.threadAt.get(position) === thread)
      .map(({ position, event }) => ({ id: `event-${position}`, ...entryOf(event) })),
  }));
}

function othersView({ repository, trigger }: ShownRun, others: RunSummary[]): object | false {
  return (
    others.length > 0 && {
      all: runsAddress({ repository, issue: trigger?.issue ?? undefined }),
      runs: others.map((run) => ({
        id: run.id,
        kind: capitalised(run.kind),
        badge: badge(run),
        created: moment(run.createdAt),
      })),
    }
  );
}

export function runPage(run: ShownRun, outline: RunOutline, { events, next }: Portion, around: RunNeighbours): Page {
  const { id, status, trigger, createdAt, tally, reservedUsd } = run;
  const { start, end, usage } = outline;
  const title = start?.issue?.title ?? titleOf(run);
  const unlisted = tally.calls - usage.reduce((total, { calls }) => total + calls, 0);
  const isLive = isUnfinished(status);
  const links = gitHubLinks(run, around.github);
  const pull = end?.pullRequest?.number ?? start?.pull ?? (trigger && "pull" in trigger ? trigger.pull : undefined);
  const commit = end?.commit ?? start?.head;
  const body = start?.issue?.body ?? (trigger && "body" in trigger ? trigger.body : "");
  const view = {
    id,
    title,
    next,
    isLive,
    badge: badge(run),
    kind: run.kind && capitalised(run.kind),
    place: { text: placeOf(run), href: links.issue(trigger?.issue) },
    pullRequest: pull && { text: `Pull request #${pull}`, href: links.pull(pull, end?.pullRequest?.url) },
    commit: commit && { text: `Commit ${commit.slice(0, 7)}`, href: links.commit(commit) },
    base: start && {
      text: `From ${start.base.branch} at ${start.base.commit.slice(0, 7)}`,
      href: links.commit(start.base.commit),
    },
    created: createdAt && moment(createdAt),
    opening: ownMarkdown(openingOf(run, outline)),
    others: othersView(run, around.others),
    issue: body && othersMarkdown(readable(body)),
    report: end && isOffer(end) && ownMarkdown(end.report),
    bill: end && end.spend.calls > 0 && ownMarkdown(end.cost),
    total: figuresOf(tally),
    reserved: reservedUsd && dollars(reservedUsd),
    hasCost: tally.calls > 0 || usage.length > 0,
    usage: usage.map((row) => ({ agent: row.agent, model: row.model, ...figuresOf(row) })),
    unlisted: !isLive && unlisted > 0 && count(unlisted, "call"),
    timeline: timelineOf([...outline.threads.values()], status === "running" ? Date.now() : null),
    rounds: roundsView(outline),
    isJudged: outline.verdicts.length > 0 || end?.evidence !== undefined,
    evidence: evidenceView(outline, links),
    verdicts: outline.verdicts
      .filter((each) => events.some(({ position }) => position === each.position))
      .map(verdictView),
    change: changeView(outline, isLive),
    conversations: conversations(outline, events),
  };
  return { template: "run", title, view };
}

/** A run's page, as one file that needs no other. What is not `known` of the run is taken from its journal. */
export function runFile(journal: JournalEvent[], known: Partial<ShownRun>, github: URL | null): string {
  const events = journal.map((event, index) => ({ position: index + 1, event }));
  const outline = outlineOf(events);
  const { usd = 0, calls = 0, inputTokens = 0, outputTokens = 0 } = outline.end?.spend ?? {};
  const run = {
    status: outline.end?.outcome ?? "abandoned",
    tally: { usd: usd ?? 0, unpricedCalls: Number(usd === null), calls, inputTokens, outputTokens },
    createdAt: journal[0] && Date.parse(journal[0].at),
    ...known,
  } satisfies ShownRun;
  return filePage(runPage(run, outline, { events, next: null }, { github, others: [] }));
}
