/** What a reproduction did on a commit. `how` tells one failure from another. */
export type Sighting = { result: "passes" | "cannot-run" } | { result: "fails"; how: string };

/** Commits, newest first, each the first parent of the one before. */
export interface Lineage {
  length: number;
  /** The places of those that changed the code at fault, in rising order. */
  suspects: number[];
  look(place: number): Promise<Sighting>;
}

/** Past this many changes of failure, the failures are no longer told apart: their words may be random. */
const MOST_TURNS = 4;

/**
 * The place of a commit on which the reproduction does as on the newest, and on whose parent it does the opposite.
 *
 * Plain bisecting would take a failure for want of the whole feature as the bug, and jump over the commits on which the
 * feature worked. So this walks back from one change in the sighting to the next, until one of them is the turn.
 */
export async function turningPoint(lineage: Lineage, newest: "passes" | "fails"): Promise<number | null> {
  const { look } = lineage;
  if ((await look(0)).result !== newest) return null;
  let from = 0;
  for (let turns = 0; turns <= MOST_TURNS; turns++) {
    const wordOf = (sighting: Sighting): string =>
      turns < MOST_TURNS && "how" in sighting ? `fails: ${sighting.how}` : sighting.result;
    const known = wordOf(await look(from));
    const older = await nextChange(lineage, from, async (place) => wordOf(await look(place)) !== known);
    if (older === null) return null;
    const [after, before] = [await look(older - 1), await look(older)];
    // A turn that is hidden behind commits that cannot run was not seen.
    if (before.result !== "cannot-run" && before.result !== newest) return after.result === newest ? older - 1 : null;
    from = older;
  }
  return null;
}

/** An older place that differs, where the one after it does not. Suspects are tried first, and any commit may be it. */
async function nextChange(
  { length, suspects }: Lineage,
  from: number,
  differs: (place: number) => Promise<boolean>,
): Promise<number | null> {
  const parents = [...new Set([...suspects.map((place) => place + 1), length - 1])].filter(
    (place) => place > from && place < length,
  );
  // Most bugs are recent, and old commits are the least likely to run, so the steps start small.
  let [same, other] = [-1, 0];
  for (; ; [same, other] = [other, Math.min(parents.length - 1, 2 * other + 1)]) {
    const place = parents[other];
    if (place === undefined || other === same) return null;
    if (await differs(place)) break;
  }
  other = await firstThatDiffers(same, other, (index) => differs(parents[index] ?? from));
  const [newer, older] = [parents[other - 1] ?? from, parents[other] ?? from];
  return (await differs(older - 1)) ? firstThatDiffers(newer, older - 1, differs) : older;
}

async function firstThatDiffers(
  same: number,
  other: number,
  differs: (index: number) => Promise<boolean>,
): Promise<number> {
  if (other - same <= 1) return other;
  const middle = Math.floor((same + other) / 2);
  return (await differs(middle)) ? firstThatDiffers(same, middle, differs) : firstThatDiffers(middle, other, differs);
}
