import type { Forge } from "../core/ports/forge.js";
import type { Store } from "../core/ports/store.js";
import { type GitHubTrigger, Interrupted, type Outcome } from "../core/run.js";
import { nextDue } from "../core/schedule.js";
import { admit } from "./admit.js";
import { Lease } from "./lease.js";
import { resolve } from "./resolve.js";
import type { Services } from "./services.js";
import { currentVersion } from "./tune/tuned.js";

export interface WorkerOptions {
  store: Store;
  services: Services;
  forgeFor(trigger: GitHubTrigger): Forge;
  /** How many runs it works on at once. */
  concurrency: number;
}

export interface Worker {
  /** Looks at the queue now, rather than at the next poll. */
  wake(): void;
  /** Hands its runs back to the queue. They resume from their journals. */
  stop(): Promise<void>;
}

type Claimed = NonNullable<Awaited<ReturnType<Store["claim"]>>>;

const POLL_MS = 1000;
/** With waits that double from five seconds, this rides out about three hours of GitHub being down. */
const MOST_CLAIMS = 12;

export function startWorker({ store, services, forgeFor, concurrency }: WorkerOptions): Worker {
  const { log } = services;
  const active = new Map<Lease, Promise<void>>();
  let stopping = false;
  let claiming = Promise.resolve();

  async function outcomeOf(run: Claimed, lease: Lease): Promise<Outcome | "ignored"> {
    const forge = forgeFor(run.trigger);
    const past = await store.events(run.id);
    const { repository } = run.trigger;
    const admission = await admit(forge, run.trigger, past, await currentVersion(store.tuning, repository));
    if (admission.kind !== "admitted") return admission.kind === "ignored" ? "ignored" : "error";
    if (run.trigger.kind === "comment") await run.follow(admission.terms.config.label);
    const { schedule } = admission.terms.config.tuning;
    await store.tuning.appoint(run.trigger, { schedule, dueAt: nextDue(schedule, repository, Date.now()) });
    await lease.renew();
    if (admission.withdrawn) lease.interrupt({ kind: "cancelled", reason: admission.withdrawn });
    return (await resolve(services, { ...admission.terms, lease, past, forge })).outcome;
  }

  async function work(run: Claimed, lease: Lease): Promise<void> {
    const about = { run: run.id, repository: run.trigger.repository, issue: run.trigger.issue };
    try {
      const outcome = await outcomeOf(run, lease).finally(() => lease.end());
      await run.finish(outcome);
      log.info({ ...about, outcome }, "A run ended");
    } catch (err) {
      if (err instanceof Interrupted) return run.release(0);
      log.error({ ...about, err }, "A run could not reach GitHub or its store");
      await (run.claims < MOST_CLAIMS ? run.release(2500 * 2 ** run.claims) : run.finish("error"));
    }
  }

  async function fill(): Promise<void> {
    while (!stopping && active.size < concurrency) {
      const run = await store.claim();
      if (!run) return;
      const lease = new Lease(run);
      // Whatever is left unrecorded here, the lease runs out and the run is claimed again.
      const done = work(run, lease).catch((err: unknown) =>
        log.warn({ err, run: run.id }, "A run was lost to another worker"),
      );
      active.set(
        lease,
        done.finally(() => {
          active.delete(lease);
          wake();
        }),
      );
    }
  }

  function wake(): void {
    claiming = claiming.then(fill).catch((err: unknown) => log.error({ err }, "The queue could not be read"));
  }

  const poll = setInterval(wake, POLL_MS);
  wake();
  return {
    wake,
    async stop(): Promise<void> {
      stopping = true;
      clearInterval(poll);
      await claiming;
      for (const lease of active.keys()) lease.interrupt({ kind: "handed-over" });
      await Promise.all(active.values());
    },
  };
}
