import type { Consumer } from "../../core/ports/queue.js";

export interface Poller extends Consumer {
  wake(): void;
}

/** Calls `look`, which does not throw, at an interval and when woken. Any number of wakings during one call make one more. */
export function poll(everyMs: number, look: () => Promise<void>): Poller {
  let latest = Promise.resolve();
  let pending = false;
  let stopped = false;

  function wake(): void {
    if (pending) return;
    pending = true;
    latest = latest.then(async () => {
      // SQLite answers without ever yielding, and webhooks must get a word in.
      await new Promise(setImmediate);
      pending = false;
      if (!stopped) await look();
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
