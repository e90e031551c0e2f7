import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quantile } from "simple-statistics";
import type { Order, Sent } from "./sender.js";
import type { News } from "./stubbed-service.js";
import { hasEnded, openWorld, type StoreKind, type World } from "./world.js";

export interface Flood {
  ack_p50_ms: number;
  ack_p99_ms: number;
  lost: number;
  duplicated: number;
  rss_mb: number;
  /** From the first delivery to the end of the last stub. */
  seconds: number;
  real_runs: number;
}

const PER_SECOND = 50;
/** A run that has not been worked on after so long a silence is lost. */
const PATIENCE_MS = 60_000;

/** Sends signed deliveries at a steady rate to a service that always has a real run under way. */
export async function flood(store: StoreKind, deliveries: number): Promise<Flood> {
  const world = await openWorld(store);
  const env = { ...world.env, FIX_ME_CONCURRENCY: "4" };
  // In a session of its own, as a service is. Linux shares the processor by session, and this one holds all of "GitHub".
  const service = fork(join(import.meta.dirname, "stubbed-service.ts"), {
    env,
    detached: true,
    stdio: ["ignore", "ignore", 2, "ipc"],
  });
  const worked: string[] = [];
  const latest = { listening: "", peakRssMb: 0, workedAt: 0 };
  service.on("message", (news: News) => {
    Object.assign(latest, "worked" in news ? { workedAt: performance.now() } : news);
    if ("worked" in news) worked.push(news.worked);
  });
  try {
    const url = await world.github.until(() => latest.listening);
    world.github.deliverTo(`${url}/api/github/webhooks`);
    await world.label(false);
    const began = performance.now();
    const sent = await whileRunning(world, send(world, url, deliveries));
    const wanted = new Set(sent.map(({ delivery }) => delivery));
    while (new Set(worked).size < wanted.size && performance.now() - latest.workedAt < PATIENCE_MS) await sleep(100);
    await world.github.until(() => world.cases.every(hasEnded), 300);
    service.send("How much memory?");

    const times = sent.map(({ ms }) => ms);
    const done = new Set(worked);
    return {
      ack_p50_ms: Math.round(quantile(times, 0.5)),
      ack_p99_ms: Math.round(quantile(times, 0.99)),
      lost: sent.filter(({ status, delivery }) => status !== 200 || !done.has(delivery)).length,
      duplicated: worked.length - done.size,
      rss_mb: await world.github.until(() => latest.peakRssMb),
      seconds: Math.round((latest.workedAt - began) / 100) / 10,
      real_runs: world.repository.pullRequests.length,
    };
  } finally {
    if (service.connected) await Promise.all([once(service, "exit"), service.disconnect()]);
    await world.close();
  }
}

/** Each is like the last label that the stand-in delivered. */
export async function send({ github }: World, url: string, deliveries: number, first = 0): Promise<Sent[]> {
  const model = github.webhooks.attempts.findLast(({ payload }) => "label" in payload)?.payload as Order["model"];
  const sender = fork(join(import.meta.dirname, "sender.ts"));
  sender.send({
    url,
    secret: github.env.WEBHOOK_SECRET,
    deliveries,
    first,
    perSecond: PER_SECOND,
    model,
  } satisfies Order);
  return (await once(sender, "message"))[0];
}

async function whileRunning<Result>(world: World, work: Promise<Result>): Promise<Result> {
  for (;;) {
    const result = await Promise.race([work, sleep(100, null)]);
    if (result !== null) return result;
    if (world.cases.every(hasEnded)) await world.label(false);
  }
}
