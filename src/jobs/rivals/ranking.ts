import type { RivalTrial } from "../../core/journal/issue-shapes.js";

export function hasPassed({ trial }: { trial: RivalTrial }): boolean {
  return trial.kind === "judged" && trial.passes;
}

/**
 * Best first: one that passes, then more of the reproduction, nothing broken, more others that make the same change,
 * and fewer lines. Equals keep their order. Evidence informs the reader, and has no part in this.
 */
export function ranked<Entry extends { trial: RivalTrial }>(entries: Entry[]): Entry[] {
  const keys = entries.map(({ trial }) => (trial.kind === "judged" ? trial.key : null));
  function meritsOf({ trial }: Entry): number[] {
    if (trial.kind === "untested") return [-1];
    const { passes, reproduction, broken, failedChecks, weakensTests, key, size } = trial;
    return [
      Number(passes),
      reproduction.passed / Math.max(1, reproduction.total),
      Number(broken.count === 0),
      Number(failedChecks.length === 0 && !weakensTests),
      key === null ? 0 : keys.filter((other) => other === key).length,
      -(size.added + size.removed),
    ];
  }
  return entries.toSorted((one, other) => {
    const theirs = meritsOf(other);
    return meritsOf(one).reduce((order, merit, at) => order || (theirs[at] ?? 0) - merit, 0);
  });
}
