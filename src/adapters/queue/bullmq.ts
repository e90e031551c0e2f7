import { setTimeout as sleep } from "node:timers/promises";
import { Queue as BullQueue, createPostgresBackend, runMigrations, Worker } from "bullmq";
import pLimit from "p-limit";
import type { Consumer, Queue } from "../../core/ports/queue.js";
import type { Store } from "../../core/ports/store.js";
import { cannotOpen, openPool } from "../store/postgres-pool.js";
import { type Poller, poll } from "./poller.js";

const REFILL_MS = 1000;
/** A webhook must be answered at once, and a run can start a moment later. */
const RESTS = 8;
const RESCHEDULE_MS = 60_000;
/** BullMQ tries for ever to reach a server that is down. Whatever it has not written is refilled. */
const CLOSING_MS = 3000;
/** The runs table remembers how a job ended. */
const FORGET = { removeOnComplete: true, removeOnFail: true };
/** A dead worker's job is free again before its lease on the run has ended. */
const TIMING = { lockDuration: 10_000, stalledInterval: 5000, runRetryDelay: 1000 };

/**
 * For many machines. BullMQ holds only each installation's next run, and the one after it joins at the back: so they
 * take turns. A job is only a pointer, since the claim in the runs table decides who has the run.
 */
export async function bullQueue(url: string, store: Store, onError: (error: unknown) => void): Promise<Queue> {
  // Each of the six consumers keeps one connection to listen on.
  const connection = openPool(url, { max: 10, schema: "bullmq" });
  // Each has a queue and a worker, and both listen for the pool's errors.
  connection.setMaxListeners(24);
  try {
    const client = await connection.connect();
    await runMigrations(client).finally(() => client.release());
  } catch (cause) {
    await connection.end();
    throw cannotOpen(cause);
  }
  const fillers: Poller[] = [];
  // A refill brings a job for every installation, and their claims together would take all the connections.
  const oneAtATime = pLimit(1);

  function wake(): void {
    for (const filler of fillers) filler.wake();
  }

  function open(
    { name, concurrency, everyMs }: { name: string; concurrency: number; everyMs: number },
    fill: (queue: Pick<BullQueue, "addBulk" | "upsertJobScheduler">) => Promise<unknown>,
    process: (jobName: string) => Promise<void>,
  ): Poller {
    const active = new Set<Promise<void>>();
    let stopped = false;
    const queue = new BullQueue(name, { connection }, createPostgresBackend).on("error", onError);
    const worker = new Worker(
      name,
      async (job) => {
        if (stopped) return;
        const done = process(job.name).catch(onError);
        active.add(done);
        await done;
        active.delete(done);
      },
      { connection, concurrency, ...TIMING },
      createPostgresBackend,
    ).on("error", onError);
    const filler = poll(everyMs, () => fill(queue).then(() => {}, onError), RESTS);
    filler.wake();
    return {
      wake: filler.wake,
      async stop(): Promise<void> {
        stopped = true;
        const closed = Promise.all([filler.stop().then(() => queue.close()), worker.close()]).catch(onError);
        await Promise.all(active);
        await within(CLOSING_MS, closed);
      },
    };
  }

  return {
    wake,
    close: () => within(CLOSING_MS, connection.end()),

    consume(line, concurrency, handle): Consumer {
      const filler = open(
        { name: line, concurrency, everyMs: REFILL_MS },
        async (queue) => {
          const ready = await store.ready(line);
          const jobs = ready.map(({ id, generation }) => ({
            name: id,
            data: {},
            opts: { jobId: `${id}-${generation}`, ...FORGET },
          }));
          if (jobs.length > 0) await queue.addBulk(jobs);
        },
        async (id) => {
          const run = await oneAtATime(() => store.claim(line, id));
          filler.wake();
          if (run) await handle(run).finally(wake);
        },
      );
      fillers.push(filler);
      return filler;
    },

    repeat: (name, every, job) =>
      open(
        { name, concurrency: 1, everyMs: RESCHEDULE_MS },
        (queue) => queue.upsertJobScheduler(name, { every }, { opts: FORGET }),
        job,
      ),
  };
}

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(ms, null, { signal: timer.signal })]).finally(() => timer.abort());
}
