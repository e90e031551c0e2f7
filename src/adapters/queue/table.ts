import type { Queue } from "../../core/ports/queue.js";
import type { Store } from "../../core/ports/store.js";
import { type Poller, poll } from "./poller.js";

const POLL_MS = 1000;

/** For one machine: the runs table itself is the queue. */
export function tableQueue(store: Store, onError: (error: unknown) => void): Queue {
  const pollers: Poller[] = [];

  function wake(): void {
    for (const poller of pollers) poller.wake();
  }

  return {
    wake,
    close: async () => {},
    repeat: (_, everyMs, job) => poll(everyMs, job),

    consume(line, concurrency, handle) {
      const active = new Set<Promise<void>>();

      async function takeOne(): Promise<void> {
        const [next] = active.size < concurrency ? await store.ready(line) : [];
        if (!next) return;
        const run = await store.claim(line, next.id);
        poller.wake();
        if (!run) return;
        const handled = handle(run).finally(() => {
          active.delete(handled);
          wake();
        });
        active.add(handled);
      }

      const poller = poll(POLL_MS, () => takeOne().catch(onError));
      pollers.push(poller);
      poller.wake();
      return {
        async stop(): Promise<void> {
          await poller.stop();
          await Promise.all(active);
        },
      };
    },
  };
}
