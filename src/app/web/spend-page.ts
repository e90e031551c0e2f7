import type { Day, Records } from "../../core/ports/records.js";
import { count, dollars } from "../../core/text.js";
import { dayName, figure, money, percent } from "./figures.js";
import type { Page } from "./templates.js";

const DAY_MS = 86_400_000;
const DAYS = 30;
const WEEKS = 12;

interface Bar {
  at: number;
  usd: number;
  /** Some of what it stands for has no known price. */
  isPartial: boolean;
  /** It has no value, which is not the same as zero. */
  isVoid?: boolean;
  value: string;
  note: string;
}

function sumOf(days: Day[], at: number, length: number): Day {
  const within = days.filter((day) => day.at >= at && day.at < at + length * DAY_MS);
  const sum = (key: keyof Day): number => within.reduce((total, day) => total + day[key], 0);
  return {
    at,
    usd: sum("usd"),
    tuningUsd: sum("tuningUsd"),
    unpricedCalls: sum("unpricedCalls"),
    merged: sum("merged"),
  };
}

/** All that issues cost, failures included, for each pull request that was merged. */
function perMerge({ usd, tuningUsd, unpricedCalls, merged }: Day): Pick<Bar, "usd" | "value"> {
  if (merged === 0) return { usd: 0, value: "none merged" };
  const each = (usd - tuningUsd) / merged;
  return { usd: each, value: money({ usd: each, unpricedCalls }) };
}

function chart(bars: Bar[], labelEvery: number): object {
  const highest = Math.max(...bars.map(({ usd }) => usd)) || 1;
  const power = 10 ** Math.floor(Math.log10(highest));
  const top = power * ([1, 2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
  const slot = 1 / bars.length;
  return {
    scale: [1, 0.5, 0].map((share) => ({ y: percent(1 - share), text: dollars(top * share) })),
    hasPartial: bars.some(({ isPartial }) => isPartial),
    bars: bars.map((bar, index) => {
      const height = bar.usd > 0 ? Math.max(0.01, bar.usd / top) : 0;
      return {
        ...bar,
        name: dayName(bar.at),
        isLabelled: (bars.length - 1 - index) % labelEvery === 0,
        x: percent((index + 0.14) * slot),
        middle: percent((index + 0.5) * slot),
        width: percent(0.72 * slot),
        y: percent(1 - height),
        height: percent(height),
      };
    }),
  };
}

export async function spendPage(records: Records): Promise<Page> {
  const tomorrow = (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
  const days = await records.days(tomorrow - WEEKS * 7 * DAY_MS);
  const periods = (amount: number, length: number): Day[] =>
    Array.from({ length: amount }, (_, index) => sumOf(days, tomorrow - (amount - index) * length * DAY_MS, length));
  const month = sumOf(days, tomorrow - DAYS * DAY_MS, DAYS);

  const daily = periods(DAYS, 1).map((day) => ({
    ...day,
    isPartial: day.unpricedCalls > 0,
    value: money(day),
    note: day.unpricedCalls > 0 ? `${count(day.unpricedCalls, "call")} of unknown price` : "",
  }));
  const weekly = periods(WEEKS, 7).map((week) => ({
    at: week.at,
    ...perMerge(week),
    isPartial: week.merged > 0 && week.unpricedCalls > 0,
    isVoid: week.merged === 0,
    note: `${figure(week.merged)} merged`,
  }));
  const view = {
    spent: money(month),
    tuning: month.tuningUsd > 0 && dollars(month.tuningUsd),
    merged: figure(month.merged),
    perMerge: perMerge(month).value,
    daily: daily.some(({ usd, isPartial }) => usd > 0 || isPartial) && chart(daily, 7),
    weekly: days.some(({ merged }) => merged > 0) && chart(weekly, 3),
  };
  return { template: "spend", title: "Spend", view };
}
