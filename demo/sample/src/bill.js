import { allocate, percentOf } from "./money.js";

/** What each of `people` pays, tip included. */
export function splitEvenly(cents, people, tipPercent = 0) {
  if (!Number.isInteger(people) || people < 1) throw new RangeError("A bill needs at least one person.");
  return allocate(cents + percentOf(cents, tipPercent), Array(people).fill(1));
}

/** What each person pays for their own order and its part of the tip. */
export function splitByOrder(orders, tipPercent = 0) {
  const cents = orders.reduce((sum, order) => sum + order, 0);
  return allocate(cents + percentOf(cents, tipPercent), orders);
}
