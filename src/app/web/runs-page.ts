import { z } from "zod";
import { startOf } from "../../core/calendar.js";
import { code } from "../../core/markdown/safe.js";
import type { Blockage, Records, RunFilter, RunSelection, RunSummary } from "../../core/ports/records.js";
import { ENDINGS } from "../../core/run.js";
import type { Secrets } from "../../core/secrets.js";
import { count } from "../../core/text.js";
import { addressOf, phrase, readQuery } from "./address.js";
import { badge, capitalised, figure, moment, money } from "./figures.js";
import { placeOf, runsAddress, titleOf } from "./links.js";
import { ownMarkdown } from "./markdown.js";
import { describeObstacle } from "./opening.js";
import type { Page } from "./templates.js";

const RUNS_A_PAGE = 50;
const RECENT_DAYS = 7;
const MOST_WORDS = 12;

const SELECTIONS = ["running", "waiting", "parked", ...ENDINGS, "was-reproduced", "merged"] as const;
const day = z.iso.date("a date such as 2025-01-31");
const runId = z.string().regex(/^[\w-]{1,100}$/, "a run's id");
const QUERY = {
  q: phrase.refine((text) => text.split(/\s+/).length <= MOST_WORDS, `at most ${MOST_WORDS} words`),
  repository: phrase,
  issue: z.string().regex(/^[1-9]\d{0,8}$/, "an issue's number"),
  outcome: z.enum(SELECTIONS, `one of ${SELECTIONS.join(", ")}`),
  kind: phrase,
  model: phrase,
  from: day,
  to: day,
  after: runId,
  before: runId,
};

function nameOf(selection: RunSelection): string {
  if (selection === "merged") return "Merged";
  return selection === "was-reproduced" ? "Reproduced, however it ended" : badge({ status: selection }).label;
}

export async function runsPage(
  { records, kinds, secrets }: { records: Records; kinds: string[]; secrets: Pick<Secrets, "hideIn"> },
  query: URLSearchParams,
): Promise<Page> {
  const { after, before, ...chosen } = readQuery(QUERY, query);
  const { q, issue, from, to, ...same } = chosen;
  const filter: RunFilter = {
    ...same,
    words: q?.split(/\s+/),
    issue: issue ? Number(issue) : undefined,
    from: from ? Date.parse(from) : undefined,
    to: to ? startOf("day", Date.parse(to), 1) : undefined,
  };
  // One more than is shown tells whether there is a further page in that direction.
  const found = await records.runs({ ...filter, after, before, limit: RUNS_A_PAGE + 1 });
  const shown = before ? found.slice(-RUNS_A_PAGE) : found.slice(0, RUNS_A_PAGE);
  const goesOn = found.length > shown.length;
  const [first, last] = [shown[0], shown.at(-1)];
  const view = {
    blockages: secrets.hideIn(await records.blockages()).map(blockageView),
    figures: await queueFigures(records),
    chosen,
    isFiltered: Object.keys(chosen).length > 0,
    outcomes: SELECTIONS.map((value) => ({ value, name: nameOf(value), selected: value === chosen.outcome })),
    kinds: [...new Set([...kinds, ...(chosen.kind ? [chosen.kind] : [])])].map((value) => ({
      value,
      name: capitalised(value),
      selected: value === chosen.kind,
    })),
    runs: shown.map(rowOf),
    newest: (after || (before && (goesOn || !first))) && addressOf("/", chosen),
    newer: first && (before ? goesOn : after) && addressOf("/", { ...chosen, before: first.id }),
    older: last && (before || goesOn) && addressOf("/", { ...chosen, after: last.id }),
  };
  return { template: "runs", title: "Runs", view };
}

function rowOf(run: RunSummary): object {
  const { id, kind, opened, createdAt, tally } = run;
  return {
    id,
    title: titleOf(run),
    kind: capitalised(kind),
    place: placeOf(run),
    badge: badge(run),
    opened: opened && { ...opened, isMerged: opened.state === "merged" },
    created: moment(createdAt),
    cost: money(tally),
  };
}

function blockageView({ obstacle, runs, since, run, repository }: Blockage): object {
  const where = repository ? ` in ${code(repository)}` : "";
  return {
    text: ownMarkdown(
      `**${count(runs, "run")} ${runs === 1 ? "is" : "are"} parked${where}.** ${describeObstacle(obstacle, since)}`,
    ),
    all: run && runsAddress({ outcome: "parked", repository: repository ?? undefined }),
    run,
  };
}

async function queueFigures(records: Records): Promise<object[]> {
  const from = startOf("day", Date.now(), 1 - RECENT_DAYS);
  const [queue, recent] = await Promise.all([records.queue(), records.outcomes(from)]);
  const parked = Object.values(queue.parked).reduce((total, amount) => total + amount, 0);
  const shown = (name: string, amount: number, filter: RunFilter): object => ({
    name,
    value: figure(amount),
    href: runsAddress(filter),
  });
  return [
    shown("Running", queue.running, { outcome: "running" }),
    shown("Waiting", Math.max(0, queue.waiting.work.count - parked), { outcome: "waiting" }),
    shown("Parked", parked, { outcome: "parked" }),
    shown(`Errors, ${RECENT_DAYS} days`, recent.error ?? 0, { outcome: "error", from }),
    shown(`Over budget, ${RECENT_DAYS} days`, recent.over_budget ?? 0, { outcome: "over_budget", from }),
    shown(`Fixed, ${RECENT_DAYS} days`, recent.fixed ?? 0, { outcome: "fixed", from }),
  ];
}
