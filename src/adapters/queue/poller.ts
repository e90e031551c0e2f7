import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Consumer } from "../../core/ports/queue.js";

export interface Poller extends Consumer {
  wake(): void;
}

const LONGEST_REST_MS = 500;

/**
 * Calls `look`, which does not throw, at an interval and when woken. Any number of wakings during one call make one more.
 * After each call it rests for `rests` times as long as that took, so it slows down when the machine is busy.
 */
export function poll(everyMs: number, look: () => Promise<void>, rests = 0): Poller {
  let latest = Promise.resolve();
  let restMs = 0;
  let pending = false;
  let stopped = false;

  function wake(): void {
    if (pending) return;
    pending = true;
    latest = latest.then(async () => {
      // SQLite answers without ever yielding, and webhooks must get a word in.
      await (restMs > 0 ? sleep(restMs) : setImmediate());
      pending = false;
      const began = performance.now();
      if (!stopped) await look();
      restMs = Math.min(LONGEST_REST_MS, rests * (performance.now() - began));
    });
  }

  const timer = setInterval(wake, everyMs);
  return {
    wake,
    stop(): Promise<void> {
      stopped = true;
      clearInterval(timer);
      return latest;
    },
  };
}
