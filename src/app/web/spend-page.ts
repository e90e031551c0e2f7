import { z } from "zod";
import { ALL_TIME, type CalendarUnit, periodOf, startOf } from "../../core/calendar.js";
import type { CalendarSpan, Records, RepositoryResults, RunFilter, Spending } from "../../core/ports/records.js";
import { shortName } from "../../core/run.js";
import { count, dollars } from "../../core/text.js";
import { addressOf, phrase, readQuery } from "./address.js";
import { type Bar, chart } from "./chart.js";
import { dayName, figure, money, percent } from "./figures.js";
import { runsAddress } from "./links.js";
import type { Page } from "./templates.js";

const MONTHS = 12;
const MOST_ROWS = 50;
/** A cap is worth a look once this share of it is used. */
const NEARLY = 0.8;

const QUERY = {
  month: z.string().regex(/^(all|2\d{3}-(0[1-9]|1[0-2]))$/, "a month such as 2025-01, or all"),
  repository: phrase,
};

type Spent = Pick<Spending, "usd" | "unpricedCalls">;

const monthKey = (at: number): string => new Date(at).toISOString().slice(0, 7);
const monthName = (at: number, style: "long" | "short" = "long"): string =>
  new Date(at).toLocaleDateString("en-GB", { month: style, year: "numeric", timeZone: "UTC" });

function sum<Key extends string>(rows: Record<Key, number>[], key: Key): number {
  return rows.reduce((total, row) => total + row[key], 0);
}

function spentBy(rows: Spent[]): Spent {
  return { usd: sum(rows, "usd"), unpricedCalls: sum(rows, "unpricedCalls") };
}

function groupedBy<Key extends string, Row extends Record<Key, string>>(rows: Row[], key: Key): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) groups.get(row[key])?.push(row) ?? groups.set(row[key], [row]);
  return groups;
}

/** All that runs cost, failures included, for each pull request that was merged. */
function perMerge({ usd, unpricedCalls }: Spent, merged: number): string {
  return merged === 0 ? "none merged" : money({ usd: usd / merged, unpricedCalls });
}

/** What was spent and what came of it, each figure with the address of its runs. */
function worth(spending: Spending[], results: RepositoryResults[], filter: RunFilter) {
  const spent = spentBy(spending);
  const counted = (key: Exclude<keyof RepositoryResults, "repository">, more: RunFilter) => ({
    value: figure(sum(results, key)),
    href: runsAddress({ ...filter, ...more }),
  });
  const merged = counted("merged", { outcome: "merged" });
  return {
    spent: { value: money(spent), href: runsAddress(filter) },
    reserved: {
      value: dollars(sum(spending, "reservedUsd")),
      href: runsAddress({ repository: filter.repository, outcome: "running" }),
    },
    runs: counted("runs", { kind: "fix" }),
    reproduced: counted("reproduced", { kind: "fix", outcome: "was-reproduced" }),
    fixed: counted("fixed", { kind: "fix", outcome: "fixed" }),
    merged,
    perMerge: { value: perMerge(spent, sum(results, "merged")), href: merged.href },
  };
}

function meter(spending: Spending[], cap: number): object {
  const spent = spentBy(spending);
  // The ledger holds a cap against reservations too.
  const share = cap > 0 ? (spent.usd + sum(spending, "reservedUsd")) / cap : 1;
  return {
    spent: money(spent),
    cap: dollars(cap),
    width: percent(Math.min(1, share)),
    colour: share >= NEARLY ? "fault" : "model",
  };
}

export async function spendPage(records: Records, query: URLSearchParams): Promise<Page> {
  const now = Date.now();
  const { month = monthKey(now), repository } = readQuery(QUERY, query);
  const start = month === "all" ? null : Date.parse(month);
  const period = start === null ? null : { from: start, to: startOf("month", start, 1) };
  const span: CalendarSpan = { unit: "month", ...(period ?? ALL_TIME), repository };
  const isPresent = month === monthKey(now);
  const [all, results, today, charts] = await Promise.all([
    records.spending(span),
    records.results(span),
    isPresent ? records.spending({ ...periodOf("day", now), repository }) : [],
    chartsOf(records, start, repository),
  ]);
  const ofRuns = (rows: Spending[]): Spending[] => rows.filter(({ isTuning }) => !isTuning);
  const tuning = all.filter(({ isTuning }) => isTuning);
  const spendingOf = groupedBy(ofRuns(all), "repository");
  const todayOf = groupedBy(ofRuns(today), "repository");
  const resultsOf = groupedBy(results, "repository");
  const names = dearestFirst(spendingOf, [...resultsOf.keys()]);
  const shown = names.slice(0, MOST_ROWS);
  const caps = period && (await records.caps(shown, period.to));
  const models = groupedBy(all, "model");
  const here = (key: string): string => addressOf("/spend", { month: key, repository });
  const neighbour = (at: number): object => ({ name: monthName(at), href: here(monthKey(at)) });

  const view = {
    name: start === null ? "All time" : monthName(start),
    month,
    repository,
    everyRepository: repository && addressOf("/spend", { month }),
    earlier: start !== null && neighbour(startOf("month", start, -1)),
    later: period && period.to <= now && neighbour(period.to),
    other: start === null ? { name: "This month", href: here("") } : { name: "All time", href: here("all") },
    total: worth(ofRuns(all), results, { ...period, repository }),
    tuning: tuning.length > 0 && money(spentBy(tuning)),
    hasCaps: caps !== null,
    isPresent,
    repositories: shown.map((name) => {
      const [spending, cap] = [spendingOf.get(name) ?? [], caps?.get(name)];
      return {
        name: shortName(name),
        href: addressOf("/spend", { month, repository: name }),
        ...worth(spending, resultsOf.get(name) ?? [], { ...period, repository: name }),
        monthCap: cap && meter(spending, cap.monthUsd),
        dayCap: cap && isPresent && meter(todayOf.get(name) ?? [], cap.dayUsd),
      };
    }),
    moreRepositories: names.length > shown.length && figure(names.length - shown.length),
    models: dearestFirst(models).map((name) => {
      const rows = models.get(name) ?? [];
      const [calls, input, output] = (["calls", "inputTokens", "outputTokens"] as const).map((key) =>
        figure(sum(rows, key)),
      );
      return {
        name,
        href: runsAddress({ ...period, repository, model: name }),
        calls,
        input,
        output,
        cost: money(spentBy(rows)),
      };
    }),
    ...charts,
  };
  return { template: "spend", title: "Spend", view };
}

function dearestFirst(groups: Map<string, Spending[]>, others: string[] = []): string[] {
  return [...new Set([...groups.keys(), ...others])]
    .map((name) => ({ name, usd: sum(groups.get(name) ?? [], "usd") }))
    .sort((a, b) => b.usd - a.usd || a.name.localeCompare(b.name))
    .map(({ name }) => name);
}

/** `month` is the start of the one that the page is about, if any. */
async function chartsOf(records: Records, month: number | null, repository?: string): Promise<object> {
  async function series(unit: CalendarUnit, from: number, to: number) {
    const found = await records.history({ unit, from, to, repository });
    const all = [];
    for (let at = from; at < to; at = startOf(unit, at, 1))
      all.push(found.find((each) => each.at === at) ?? { at, usd: 0, unpricedCalls: 0, merged: 0 });
    return all;
  }
  const end = startOf("month", month ?? Date.now(), 1);
  const [days, months] = await Promise.all([
    month === null ? [] : series("day", month, end),
    series("month", startOf("month", end, -MONTHS), end),
  ]);
  const spent = (sums: Spent): Omit<Bar, "name" | "href"> => ({
    usd: sums.usd,
    isPartial: sums.unpricedCalls > 0,
    value: money(sums),
    note: sums.unpricedCalls > 0 ? `${count(sums.unpricedCalls, "call")} of unknown price` : "",
  });
  const ofMonth = (at: number) => ({
    name: monthName(at, "short"),
    href: addressOf("/spend", { month: monthKey(at), repository }),
  });
  const daily = days.map((day) => ({
    ...spent(day),
    name: dayName(day.at),
    href: runsAddress({ repository, from: day.at, to: startOf("day", day.at, 1) }),
  }));
  const monthly = months.map((each) => ({ ...spent(each), ...ofMonth(each.at) }));
  const merges = months.map(({ at, merged, ...sums }) => ({
    ...ofMonth(at),
    usd: merged > 0 ? sums.usd / merged : 0,
    value: perMerge(sums, merged),
    isPartial: merged > 0 && sums.unpricedCalls > 0,
    isVoid: merged === 0,
    note: `${figure(merged)} merged`,
  }));
  const drawn = (bars: Bar[], labelEvery: number): object | false =>
    bars.some(({ usd, isPartial }) => usd > 0 || isPartial) && chart(bars, labelEvery);
  return { daily: drawn(daily, 7), monthly: drawn(monthly, 4), merges: drawn(merges, 4) };
}
