import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer } from "../../core/ports/queue.js";
import { HOUR_MS } from "../../core/quota.js";
import type { Log } from "../run/services.js";
import { type Premises, removePurged, sweepCopies, sweepJournals, sweepSandboxes } from "./sweep.js";

export interface Chore {
  /** Completes "Fix-Me could not …". */
  name: string;
  everyMs: number;
  run(signal: AbortSignal): Promise<unknown>;
}

/** A run that was under way at a purge may write files until it notices. */
const SETTLING_MS = 10 * 60_000;

/** Does each chore now, and then at its interval. One that fails holds up no other, and is done again next time. */
export function startChores(chores: Chore[], log: Log): Consumer {
  const stopping = new AbortController();
  const { signal } = stopping;
  const loops = chores.map(async ({ name, everyMs, run }) => {
    while (!signal.aborted) {
      await run(signal).catch((err: unknown) => signal.aborted || log.warn({ err }, `Fix-Me could not ${name}`));
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  });
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}

/** What every process with a worker does for its own machine. */
export function sweeps(premises: Premises): Chore[] {
  let purgedUpTo = 0;
  async function followPurges(): Promise<void> {
    const began = Date.now();
    await removePurged(premises, purgedUpTo);
    purgedUpTo = began - SETTLING_MS;
  }
  return [
    { name: "remove an uninstalled repository's files", everyMs: 5000, run: followPurges },
    { name: "sweep old journals", everyMs: HOUR_MS, run: () => sweepJournals(premises) },
    { name: "sweep containers and snapshots", everyMs: HOUR_MS, run: () => sweepSandboxes(premises) },
    { name: "sweep mirrors and caches", everyMs: HOUR_MS, run: () => sweepCopies(premises) },
  ];
}
