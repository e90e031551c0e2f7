import type { ClaimedRun, QueueLine } from "./store.js";

export interface Consumer {
  /** Takes nothing more, and resolves when what it has taken is finished. */
  stop(): Promise<void>;
}

/** Deals the store's runs out to workers. It knows nothing that the runs table does not, so it can lose nothing. */
export interface Queue {
  /** `handle` does not throw. */
  consume(line: QueueLine, concurrency: number, handle: (run: ClaimedRun) => Promise<void>): Consumer;
  /** Looks at the runs table now, rather than at the next poll. */
  wake(): void;
  /** Has `job`, which does not throw, done at this interval by one of those who asked for it under this name. */
  repeat(name: string, everyMs: number, job: () => Promise<void>): Consumer;
  /** Once every consumer has stopped. */
  close(): Promise<void>;
}
