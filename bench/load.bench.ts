import { sum } from "simple-statistics";
import type { Benchmark } from "./benchmark.js";
import { type Flood, flood } from "./load/flood.js";
import { type Kills, kills } from "./load/kills.js";
import { outages as meetOutages } from "./load/outages.js";
import { handleLargeInputs } from "./load/size.js";

const DELIVERIES = 1000;
const KILLS = { sqlite: 17, postgresql: 33 };

/** Floods and kills the service, on both stores. The smaller flood is the baseline of the one ten times its size. */
const service: Benchmark = async (_, print) => {
  const floods: [Flood, Flood][] = [];
  const killings: Kills[] = [];
  const printed = <Row extends object>(about: object, row: Row): Row => {
    print({ ...about, ...row });
    return row;
  };
  for (const store of ["sqlite", "postgresql"] as const) {
    const floodOf = async (deliveries: number): Promise<Flood> =>
      printed({ store, deliveries }, await flood(store, deliveries));
    floods.push([await floodOf(DELIVERIES), await floodOf(10 * DELIVERIES)]);
    killings.push(printed({ store }, await kills(store, KILLS[store])));
  }

  const all = [...floods.flat(), ...killings];
  const worst = (figure: (small: Flood, large: Flood) => number): number =>
    Number(Math.max(...floods.map((pair) => figure(...pair))).toFixed(2));
  return {
    ack_p99_ms: worst((small) => small.ack_p99_ms),
    lost: sum(all.map(({ lost }) => lost)),
    duplicated: sum(all.map(({ duplicated }) => duplicated)),
    rss_mb: worst((small) => small.rss_mb),
    time_growth: worst((small, large) => large.seconds / small.seconds),
    memory_growth: worst((small, large) => large.rss_mb / small.rss_mb),
    kills: sum(killings.map((each) => each.kills)),
    caps_passed: sum(killings.map(({ caps_passed }) => caps_passed)),
    note: "A stub stands in for the flood's runs, beside one real run at a time. The model and GitHub are scripted.",
  };
};

/** The two stores run side by side, since most of the time is spent waiting. */
const outages: Benchmark = async (_, print) => {
  const rows = await Promise.all(
    (["sqlite", "postgresql"] as const).map(async (store) => ({ store, ...(await meetOutages(store)) })),
  );
  for (const row of rows) print(row);
  const failed = rows.flatMap(({ failed_requests }) => Object.values(failed_requests));
  return {
    outages: {
      issues: sum(rows.map(({ issues }) => issues)),
      met: failed.filter((requests) => requests > 0).length,
      of: failed.length,
      lost: sum(rows.map(({ lost }) => lost)),
      duplicated: sum(rows.map(({ duplicated }) => duplicated)),
      accounts_agree: rows.every(({ accounts_agree }) => accounts_agree),
    },
  };
};

const size: Benchmark = async (_, print) => ({ size: await handleLargeInputs(print) });

const PARTS: Record<string, Benchmark> = { service, outages, size };

const load: Benchmark = async (options, print) => {
  const parts = Object.entries(PARTS).filter(([name]) => name === (options.part ?? name));
  if (parts.length === 0) throw new Error(`--part is one of ${Object.keys(PARTS).join(", ")}.`);
  const summary = {};
  for (const [, part] of parts) Object.assign(summary, await part(options, print));
  return summary;
};

export default load;
