import { randomUUID } from "node:crypto";
import { ExplainedError, Outage, outageIn } from "../../core/errors.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { type Obstacle, obstacleOf, type Patience, parkingDelay } from "../../core/patience.js";
import type { LastWord } from "../../core/ports/held-run.js";
import type { Consumer, Queue } from "../../core/ports/queue.js";
import { type ClaimedRun, type Disposition, type Lane, LEASE_MS, type Store } from "../../core/ports/store.js";
import type { GitHubTrigger } from "../../core/run.js";
import type { Log } from "../run/services.js";
import type { Announce } from "../run/waiting/announce.js";
import { Lease } from "./lease.js";

/** A job that throws is tried again later. One that throws an Outage is parked. */
export type LaneJob = (lease: Lease<GitHubTrigger>, log: Log) => Promise<Disposition>;

export interface Jobs extends Record<Lane, LaneJob> {
  /** The last chance to tell somebody, before a run that cannot be done ends as an error. */
  giveUp?(lease: Lease<GitHubTrigger>, cause: unknown): Promise<LastWord | undefined>;
  announce?: Announce;
}

export interface WorkerOptions {
  store: Store;
  queue: Queue;
  jobs: Jobs;
  patience: Patience;
  log: Log & { child(fields: object): Log };
  /** How many runs it has in `work` at once. */
  concurrency: number;
}

const QUICK_JOBS = 16;
/** A whole queue may be held at once, and GitHub limits how fast an App may write. */
const NOTICES = 2;
const LONGEST_WAIT_MS = 10 * 60_000;
/** With waits that double from five seconds, this is about three hours. */
const MOST_FAILURES = 24;
/** While not even the comment that gives up can be posted, a run is kept for about three days. */
const MOST_UNTOLD_FAILURES = 450;
const MOST_DEATHS = 8;

/** `stop` hands its runs back to the queue. They resume from their journals. */
export function startWorker({ store, queue, jobs, patience, log, concurrency }: WorkerOptions): Consumer {
  const id = randomUUID();
  const leases = new Set<Lease>();
  const stopping = new AbortController();

  async function handle(lane: Lane, run: ClaimedRun): Promise<void> {
    const { repository, issue } = run.trigger;
    const runLog = log.child({ run: run.id, repository, issue, lane });
    if (lane === "work" && !run.heldBy) runLog.info({}, "A run began");
    const lease = new Lease(run);
    leases.add(lease);
    try {
      if (stopping.signal.aborted) await run.release(0);
      else await carryOut({ lane, jobs, patience, stop: stopping.signal }, run, lease, runLog);
    } catch (err) {
      runLog.warn({ err }, "A run's state could not be written. A worker will take it up when its lease ends");
    } finally {
      lease.end();
      leases.delete(lease);
    }
  }

  const attend = (slots: number): Promise<void> =>
    store.attend(id, slots).catch((err: unknown) => log.warn({ err }, "The worker could not report to the store"));
  void attend(concurrency);
  const attendance = setInterval(attend, LEASE_MS / 4, concurrency);
  const consumers = [
    queue.consume("intake", QUICK_JOBS, (run) => handle("intake", run)),
    queue.consume("work", concurrency, (run) => handle("work", run)),
    queue.consume("unasked", 1, (run) => handle("work", run)),
    queue.consume("cancelled", QUICK_JOBS, (run) => handle("work", run)),
    queue.consume("held", NOTICES, (run) => handle("work", run)),
  ];

  return {
    async stop(): Promise<void> {
      stopping.abort();
      clearInterval(attendance);
      for (const lease of leases) lease.interrupt({ kind: "handed-over" });
      await Promise.all([attend(0), ...consumers.map((consumer) => consumer.stop())]);
    },
  };
}

async function carryOut(
  { lane, jobs, patience, stop }: { lane: Lane; jobs: Jobs; patience: Patience; stop: AbortSignal },
  run: ClaimedRun,
  lease: Lease<GitHubTrigger>,
  log: Log,
): Promise<void> {
  const retry = (): Promise<void> => run.fail(Math.min(LONGEST_WAIT_MS, 5000 * 2 ** run.failures));

  async function abandon(cause: unknown): Promise<void> {
    log.error({ err: cause }, "A run is being given up");
    let said: LastWord | undefined;
    try {
      // Posting that comment may itself be what kills the worker, so it is tried only so often.
      if (run.deaths <= MOST_DEATHS + 1) said = await jobs.giveUp?.(lease, cause);
    } catch (err) {
      log.error({ err }, "Its issue could not be told");
      if (run.failures < MOST_UNTOLD_FAILURES) return retry();
    }
    await run.finish("error", said ?? { notice: untold(cause) });
  }

  /** Null once the comment is written, or else when to try it again. GitHub may be the very thing that is down. */
  async function announce(obstacle: Obstacle, retryAt: number | null): Promise<number | null> {
    try {
      await jobs.announce?.(lease, obstacle, retryAt);
      return null;
    } catch (err) {
      log.warn({ err }, "A run could not say why it waits");
      return parkingDelay(patience, outageIn(err) ?? obstacle, lease.parkedMs ?? 0);
    }
  }

  async function park(outage: Outage): Promise<void> {
    const waitedMs = lease.parkedMs ?? 0;
    if (waitedMs >= patience.limitMs) return abandon(outage);
    const [obstacle, delayMs] = [obstacleOf(outage), parkingDelay(patience, outage, waitedMs)];
    log.warn({ of: outage.of, cause: outage.message, output: outage.output, delayMs }, "A run is parked");
    lease.forgive();
    const { workedMs } = lease;
    // In intake, it is not yet known whether anybody is waiting for an answer.
    if (lane === "work") await announce(obstacle, Date.now() + delayMs);
    await run.leave({ kind: "parked", obstacle, delayMs, workedMs });
  }

  async function stayBehind(obstacle: Obstacle): Promise<void> {
    const { limitMs } = patience;
    if ((lease.parkedMs ?? 0) >= limitMs) {
      // The message of a passing fault describes the other run's work, and may name somebody else's private repository.
      const message = obstacle.needsMending
        ? obstacle.message
        : "Another run kept trying, and this one waited behind it.";
      return abandon(new Outage(message, { ...obstacle, output: obstacle.detail }));
    }
    const delayMs = await announce(obstacle, null);
    await run.leave({ kind: "held", obstacle, told: delayMs === null, delayMs: delayMs ?? 0, limitMs });
  }

  if (run.deaths >= MOST_DEATHS) return abandon(keepsKillingWorkers(run));
  if (run.heldBy) return stayBehind(run.heldBy);
  let disposition: Disposition;
  try {
    disposition = await jobs[lane](lease, log);
  } catch (err) {
    // The worker is stopping, so the error is most likely the interruption's, and counts as no failure.
    if (stop.aborted) return run.release(0);
    const outage = outageIn(err);
    if (outage) return park(outage);
    if (run.failures >= MOST_FAILURES) return abandon(err);
    log.error({ err }, "A run was cut short, and will be tried again");
    return retry();
  }
  await run.leave(disposition);
  if (disposition.kind === "done") log.info({ outcome: disposition.outcome }, "A run ended");
}

/** What a run's page says when nothing could be posted. */
function untold(cause: unknown): string {
  return paragraphs(
    "**Fix-Me gave up on this,** and did not say so on GitHub.",
    cause instanceof ExplainedError && prose(cause.message, 3000),
    "**Next:** find the details in the service's log, under this run's id. Then ask again.",
  );
}

function keepsKillingWorkers({ deaths }: ClaimedRun): Error {
  return new ExplainedError(
    `The worker died ${deaths} times at the same point of this run. Ask the operator to check its log and its memory.`,
  );
}
