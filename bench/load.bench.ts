import { sum } from "simple-statistics";
import type { Benchmark } from "./benchmark.js";
import { type Flood, flood } from "./load/flood.js";
import { type Kills, kills } from "./load/kills.js";

const DELIVERIES = 1000;
const KILLS = { sqlite: 17, postgresql: 33 };

/** Floods and kills the service, on both stores. The smaller flood is the baseline of the one ten times its size. */
const load: Benchmark = async (_, print) => {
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

export default load;
