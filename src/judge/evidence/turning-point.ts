/** What a reproduction did on a commit. It is `unclear` where it could not run, or failed for another reason than the bug. */
export type CommitResult = "passes" | "fails" | "unclear";

/** Commits, newest first, each the first parent of the one before. */
export interface Lineage {
  length: number;
  /** The places of those that changed the code at fault, in rising order. */
  suspects: number[];
  look(place: number): Promise<CommitResult>;
}

/** Enough to cross two stretches of unclear commits. */
const MOST_CHANGES = 5;
/** A stretch that holds more suspects than this is taken for the time before the reproduction could work at all. */
const MOST_UNCLEAR_SUSPECTS = 4;

/**
 * The place of a commit on which the reproduction does as on the newest, and on whose parent it does the opposite.
 *
 * Plain bisecting would land among the commits that lack the whole feature, and jump over those on which it worked. So
 * this walks back from one change in the sighting to the next, until one of them is the turn.
 */
export async function turningPoint(lineage: Lineage, newest: "passes" | "fails"): Promise<number | null> {
  const { look } = lineage;
  if ((await look(0)) !== newest) return null;
  let from = 0;
  for (let changes = 0; changes < MOST_CHANGES; changes++) {
    const known = await look(from);
    const last = known === "unclear" && lineage.suspects.filter((place) => place >= from)[MOST_UNCLEAR_SUSPECTS - 1];
    const length = last ? Math.min(lineage.length, last + 2) : lineage.length;
    const older = await nextChange({ ...lineage, length }, from, async (place) => (await look(place)) !== known);
    if (older === null) return null;
    const before = await look(older);
    // A turn that is hidden among unclear commits was not seen.
    if (before !== "unclear" && before !== newest) return known === newest ? older - 1 : null;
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
