import { once } from "node:events";
import { sql } from "kysely";
import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openPostgres, postgresStore } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { openQueue } from "../../../src/app/wiring.js";
import { readPatience } from "../../../src/core/patience.js";
import type { Store } from "../../../src/core/ports/store.js";
import { Interrupted } from "../../../src/core/run.js";
import { Secrets } from "../../../src/core/secrets.js";
import { guarded } from "../../../src/jobs/worker/guard/guarded.js";
import { Lease } from "../../../src/jobs/worker/lease.js";
import { type Jobs, startWorker } from "../../../src/jobs/worker/worker.js";
import { query } from "../../support/postgres.js";
import { EVENT, eventually, labelled, next, onBothStores, queueWork, usePostgres } from "./rig.js";

const log = pino({ level: "silent" });
const FIXED = { kind: "done", outcome: "fixed" } as const;

async function hire(env: NodeJS.ProcessEnv, store: Store, jobs: Partial<Jobs>) {
  const queue = await openQueue(env, store, log);
  const all: Jobs = {
    intake: async ({ run }) => ({ kind: "work", job: "fix", trigger: run.trigger }),
    work: async () => FIXED,
    ...jobs,
  };
  const worker = startWorker({ store, queue, log, patience: readPatience({}), concurrency: 1, jobs: all });
  let stopped: Promise<void> | undefined;
  function stop() {
    stopped ??= worker.stop().then(queue.close);
    return stopped;
  }
  onTestFinished(stop);
  return { queue, stop };
}

const isIdle = (store: Store) => eventually(async () => expect(await store.tuning.hasRuns()).toBe(false));

onBothStores((newSite) => {
  test("a quiet installation does not wait for a busy one's backlog", async () => {
    const { open, env } = await newSite();
    const store = await open();
    await queueWork(store, ...[1, 2, 3, 4, 5, 6].map((issue) => labelled(`busy-${issue}`, { issue })));
    await queueWork(
      store,
      ...[1, 2].map((issue) => labelled(`quiet-${issue}`, { issue, installation: 2, repository: "c/d" })),
    );
    const order: string[] = [];
    await hire(env, store, {
      async work({ run }) {
        order.push(run.trigger.delivery);
        return FIXED;
      },
    });
    await isIdle(store);
    expect(order).toHaveLength(8);
    expect(order.slice(0, 5)).toEqual(expect.arrayContaining(["quiet-1", "quiet-2"]));
  });

  test("with its one slot taken a worker still answers and cancels, and at a stop another takes over", async () => {
    const { open, env } = await newSite();
    const [one, two] = [await open(), await open()];
    const seen: string[] = [];
    const first = await hire(env, one, {
      async work({ run, signal }) {
        seen.push(`${run.trigger.delivery}: ${await run.renew(0)}`);
        if (run.trigger.issue === 2) return FIXED;
        await run.append(EVENT);
        if (!signal.aborted) await once(signal, "abort");
        throw new Error("cut short, in its own words");
      },
    });
    await one.accept(labelled("long"));
    await eventually(() => expect(seen).toEqual(["long: null"]));
    await one.accept(labelled("short", { issue: 2 }));
    await one.cancel({ installation: 1, issue: 2, at: 100, reason: "stop" });
    await eventually(() => expect(seen).toEqual(["long: null", "short: stop"]));

    await first.stop();
    const resumed: unknown[] = [];
    await hire(env, two, {
      async work({ run }) {
        resumed.push(...(await two.events(run.id)));
        return FIXED;
      },
    });
    await isIdle(two);
    expect(resumed).toEqual([EVENT]);
  });

  test("a run that always fails, or always kills its worker, ends only when its last word has been said", async () => {
    const { open, env, clock } = await newSite();
    const store = await open();
    await queueWork(store, labelled("failing", { issue: 2 }));
    for (let tries = 1; tries <= 24; tries++) await (await next(store, "work")).fail(tries < 24 ? 0 : 8 * 30_000);
    await queueWork(store, labelled("poison"));
    for (let life = 0; life < 8; life++, clock.now += 30_000) await next(store, "work");

    const work = vi.fn(() => Promise.reject(new Error("GitHub is down")));
    const told: Record<string, string> = {};
    let tries = 0;
    async function giveUp({ run }, cause) {
      if (++tries <= 2) throw new Error("GitHub is still down");
      told[run.trigger.delivery] = cause.message;
    }
    await hire(env, store, { work, giveUp });
    await isIdle(store);
    expect(told).toEqual({});
    clock.now += 600_000;
    await isIdle(store);
    expect(told).toEqual({ failing: "GitHub is down", poison: expect.stringContaining("died 8 times") });
    expect(work).toHaveBeenCalledTimes(2);
  });

  test("a held run that gives up does not repeat what another repository's run was doing", async () => {
    const { open, env, clock } = await newSite();
    const store = await open();
    await queueWork(store, labelled("holder", { repository: "secret/plans" }));
    const message = "Fix-Me could not read secret/plans#1.";
    const obstacle = { of: "github", needsMending: false, message, isQuiet: false } as const;
    const { limitMs } = readPatience({});
    await (await next(store, "work")).leave({ kind: "parked", obstacle, delayMs: 2 * limitMs, workedMs: 0 });
    await queueWork(store, labelled("held", { installation: 2 }));
    await (await next(store, "held")).leave({ kind: "held", obstacle, told: true, delayMs: 0, limitMs });
    clock.now += limitMs;

    const told: string[] = [];
    await hire(env, store, { giveUp: async (_, cause) => void told.push(String(cause)) });
    await eventually(() => expect(told).toEqual([expect.stringContaining("waited behind")]));
    expect(told.join()).not.toContain("secret");
  });

  test("a scheduled job is done again and again", async () => {
    const { open, env } = await newSite();
    const { queue } = await hire(env, await open(), {});
    const job = vi.fn(async () => {});
    const schedule = queue.repeat("tuning", 200, job);
    await eventually(() => expect(job.mock.calls.length).toBeGreaterThan(2));
    await schedule.stop();
  });
});

test("a worker that was replaced publishes nothing", async () => {
  const store = sqlStore(await openSqlite(":memory:"));
  await queueWork(store, labelled("1"));
  const lease = new Lease(await next(store, "work"));
  onTestFinished(() => lease.end());
  const ensureComment = vi.fn(async (_body: string) => {});
  const forge = guarded({ ensureComment }, { lease, secrets: new Secrets([]) });
  await forge.ensureComment("mine");
  await store.cancel({ installation: 1, at: 100, reason: "stop" });
  await forge.ensureComment("cancelled");
  await lease.run.release(0);
  await next(store, "cancelled");
  await expect(forge.ensureComment("too late")).rejects.toThrow(Interrupted);
  expect(ensureComment.mock.calls).toEqual([["mine"], ["cancelled"]]);
});

test("a full disk refuses a delivery and delays a run's journal, and loses neither", async () => {
  const database = await openSqlite(":memory:");
  const isOutage = vi.fn(database.isOutage);
  const store = sqlStore({ ...database, isOutage });
  const limitPages = (pages: number) => sql.raw(`pragma max_page_count = ${pages}`).execute(database.db);
  await queueWork(store, labelled("1"));
  const run = await next(store, "work");
  const large = "x".repeat(100_000);
  await limitPages(1);
  await expect(store.accept(labelled("2", { issue: 2, body: large }))).rejects.toThrow("disk is full");
  const appended = run.append({ ...EVENT, data: { ...EVENT.data, branch: large } });
  await eventually(() => expect(isOutage).toHaveReturnedWith(true));
  await limitPages(10_000);
  await appended;
  await store.accept(labelled("2", { issue: 2, body: large }));
  expect(await store.events(run.id)).toHaveLength(1);
  expect((await next(store, "intake")).trigger.delivery).toBe("2");
});

describe("PostgreSQL", () => {
  const server = usePostgres();

  test("several start at once on a new database, and go by its clock", async () => {
    const url = await server.createDatabase();
    const real = Date.now();
    vi.useFakeTimers({ toFake: ["Date"], now: real + 3600_000 });
    onTestFinished(() => void vi.useRealTimers());
    for (const database of await Promise.all([1, 2, 3, 4].map(() => openPostgres(url)))) {
      expect(Math.abs(database.now() - real)).toBeLessThan(300_000);
      await database.close();
    }
  });

  test("a crash of the server, and the loss of BullMQ's jobs, only delay the runs", async () => {
    const env = { DATABASE_URL: await server.createDatabase() };
    const store = await postgresStore(env.DATABASE_URL);
    onTestFinished(store.close);
    const done = new Set<string>();
    let outage: Promise<void> | undefined;
    await queueWork(store, labelled("1"), labelled("2", { issue: 2 }));
    async function breakDown() {
      await eventually(async () =>
        expect(await query(env.DATABASE_URL, "select * from bullmq.job where queue = 'work'")).toHaveLength(2),
      );
      await query(env.DATABASE_URL, "delete from bullmq.job");
      await server.crash();
      await expect(store.ping()).rejects.toThrow();
      void server.resume();
    }
    await hire(env, store, {
      async work({ run }) {
        outage ??= breakDown();
        await outage;
        await run.append(EVENT);
        done.add(run.id);
        return FIXED;
      },
    });
    await eventually(() => expect(done.size).toBe(2));
    await outage;
    for (const id of done) expect(await store.events(id)).toEqual([EVENT]);
  });
});
