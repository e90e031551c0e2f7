import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { sql } from "kysely";
import { median, quantile } from "simple-statistics";
import { openPostgres } from "../src/adapters/store/postgres.js";
import { openSqlite } from "../src/adapters/store/sqlite.js";
import { query } from "../test/support/postgres.js";
import type { Benchmark } from "./benchmark.js";
import { send } from "./load/flood.js";
import type { News } from "./load/stubbed-service.js";
import { openWorld, type StoreKind, type World } from "./load/world.js";
import { CALLS_A_RUN, fillHistory, LONG_RUN, RUNS } from "./pages/history.js";

const TRIES = 5;
const DELIVERIES = 250;
const TOKEN = randomUUID();

function views(now: number): string[] {
  const month = new Date(now - 100 * 86_400_000).toISOString().slice(0, 7);
  return [
    "/",
    "/?after=run-50000",
    "/?before=run-50000",
    "/?q=discount+nowhere",
    "/?repository=acme/r0&outcome=cancelled",
    "/?repository=acme/r7&kind=follow-up&outcome=error",
    "/?repository=acme/r0&issue=1",
    "/?outcome=parked",
    "/?outcome=running",
    "/?outcome=merged",
    `/?outcome=merged&from=${month}-01&to=${month}-28`,
    `/?outcome=was-reproduced&kind=fix&from=${month}-01&to=${month}-28`,
    `/runs/${LONG_RUN}`,
    "/runs/run-7919",
    "/spend",
    `/spend?month=${month}`,
    "/spend?repository=acme/r0",
    "/spend?month=all",
    "/spend?month=all&repository=acme/r0",
    "/tuning",
  ];
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return Math.round(performance.now() - began);
}

/** Fills the store, and gives the time that adding up its ledger takes. */
async function fill({ env }: World, now: number): Promise<number> {
  const { db, close } = await (env.DATABASE_URL
    ? openPostgres(env.DATABASE_URL)
    : openSqlite(join(env.FIX_ME_DATA ?? "", "fix-me.db")));
  // The store's own pool would take a statement that runs this long for an outage.
  const run = (text: string): Promise<unknown> =>
    env.DATABASE_URL ? query(env.DATABASE_URL, text) : sql.raw(text).execute(db);
  try {
    await fillHistory(db, run, now);
    // As autovacuum would have, in a year.
    if (env.DATABASE_URL) await run("vacuum analyze");
    return await timed(() => run("select repository, model, sum(usd) from ledger group by 1, 2"));
  } finally {
    await close();
  }
}

async function measure(store: StoreKind, print: (row: object) => void): Promise<object> {
  const world = await openWorld(store);
  try {
    const now = Date.now();
    const ledger_sum_ms = await fill(world, now);
    const service = fork(join(import.meta.dirname, "load/stubbed-service.ts"), {
      env: { ...world.env, FIX_ME_WEB_TOKEN: TOKEN },
      detached: true,
      stdio: ["ignore", "ignore", 2, "ipc"],
    });
    let url = "";
    service.on("message", (news: News) => {
      if ("listening" in news) url = news.listening;
    });
    try {
      await world.github.until(() => url);
      return { ledger_sum_ms, ...(await visit(world, url, views(now), (row) => print({ store, ...row }))) };
    } finally {
      if (service.connected) await Promise.all([once(service, "exit"), service.disconnect()]);
    }
  } finally {
    await world.close();
  }
}

async function visit(world: World, url: string, paths: string[], print: (row: object) => void): Promise<object> {
  async function get(path: string): Promise<void> {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${TOKEN}` } });
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  }
  await get("/healthz");
  const slowest: number[] = [];
  for (const path of paths) {
    const times: number[] = [];
    while (times.length < TRIES) times.push(await timed(() => get(path)));
    print({ path, first_ms: times[0], median_ms: median(times) });
    slowest.push(Math.max(...times));
  }

  world.github.deliverTo(`${url}/api/github/webhooks`);
  await (await world.repository.openIssue({ title: "Not for Fix-Me" })).label("bug");
  async function acknowledged(first: number): Promise<number> {
    const sent = await send(world, url, DELIVERIES, first);
    if (sent.some(({ status }) => status !== 200)) throw new Error("A delivery was refused.");
    return Math.round(
      quantile(
        sent.map(({ ms }) => ms),
        0.99,
      ),
    );
  }
  const ack_p99_alone_ms = await acknowledged(0);
  let isSending = true;
  const browse = async (): Promise<void> => {
    for (let next = 0; isSending; next++) await get(paths[next % paths.length] ?? "/");
  };
  const sending = acknowledged(DELIVERIES).finally(() => {
    isSending = false;
  });
  const [ack_p99_with_pages_ms] = await Promise.all([sending, browse(), browse()]);
  return { slowest_page_ms: Math.max(...slowest), ack_p99_alone_ms, ack_p99_with_pages_ms };
}

const pages: Benchmark = async ({ part }, print) => {
  const stores = (["sqlite", "postgresql"] as const).filter((store) => store === (part ?? store));
  if (stores.length === 0) throw new Error("--part is sqlite or postgresql.");
  const summary: Record<string, unknown> = { runs: RUNS, ledger_rows: RUNS * CALLS_A_RUN };
  for (const store of stores) summary[store] = await measure(store, print);
  return summary;
};

export default pages;
