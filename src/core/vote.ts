export interface Tally {
  key: string;
  /** The place of the earliest candidate that has this key. */
  first: number;
  count: number;
}

/** The winner comes first: the commonest key, and of those the earliest. Null keys have no vote. */
export function vote(keys: (string | null)[]): Tally[] {
  const tallies = new Map<string, Tally>();
  for (const [first, key] of keys.entries()) {
    if (key === null) continue;
    const tally = tallies.get(key) ?? { key, first, count: 0 };
    tallies.set(key, { ...tally, count: tally.count + 1 });
  }
  return [...tallies.values()].sort((a, b) => b.count - a.count);
}
