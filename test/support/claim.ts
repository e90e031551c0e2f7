import type { QueueLine, Store } from "../../src/core/ports/store.js";

/** Takes the run that a worker would take next. */
export async function claimNext(store: Store, line: QueueLine = "intake") {
  const [next] = await store.ready(line);
  return next ? store.claim(line, next.id) : null;
}
