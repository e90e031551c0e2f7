import { seeded } from "../../src/search/random.js";
import type { Passing } from "./screen.js";

/** Candidates by name, such as `drawn-07` or `shaping-02`. Neither a name nor the order tells a label. */
export type Draw = Record<string, Passing>;

const OF_EACH_LABEL = { drawn: 15, shaping: 3 };

export function canFill(passing: Passing[], isResolved: (candidate: Passing) => boolean): boolean {
  const right = passing.filter(isResolved).length;
  return Math.min(right, passing.length - right) >= OF_EACH_LABEL.drawn + OF_EACH_LABEL.shaping;
}

/** For each label, one candidate from each issue in a seeded order, then a second, and so on. Shaping gets the next. */
export function draw(passing: Passing[], isResolved: (candidate: Passing) => boolean): Draw {
  const { uniform } = seeded("challenge");
  const shuffled = (candidates: Passing[]): Passing[] => sortedBy(candidates, uniform);
  const queues = [true, false].map((label) => {
    const queue = shuffled(passing.filter((candidate) => isResolved(candidate) === label));
    const turnOf = ({ instance_id }: Passing, at: number): number =>
      queue.slice(0, at).filter((earlier) => earlier.instance_id === instance_id).length;
    return sortedBy(queue, turnOf);
  });
  if (queues.some(({ length }) => length < OF_EACH_LABEL.drawn))
    throw new Error(`Too few candidates pass here: ${queues.map(({ length }) => length).join(" right and ")} wrong.`);
  return Object.fromEntries(
    Object.entries(OF_EACH_LABEL).flatMap(([set, count]) =>
      shuffled(queues.flatMap((queue) => queue.splice(0, count))).map((candidate, index) => [
        `${set}-${String(index + 1).padStart(2, "0")}`,
        candidate,
      ]),
    ),
  );
}

function sortedBy<Item>(items: Item[], keyOf: (item: Item, at: number) => number): Item[] {
  const keyed = items.map((item, at) => ({ item, key: keyOf(item, at) }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}
