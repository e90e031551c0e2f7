import { setImmediate } from "node:timers/promises";

const TURN_MS = 20;

/** Visits each item, giving the event loop a turn now and then: webhooks and lease renewals share the process. */
export async function eachPaced<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  visit: (item: Item) => void,
): Promise<void> {
  let turnEnds = performance.now() + TURN_MS;
  for await (const item of items) {
    visit(item);
    if (performance.now() < turnEnds) continue;
    await setImmediate();
    turnEnds = performance.now() + TURN_MS;
  }
}
