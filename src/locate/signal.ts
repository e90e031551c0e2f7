/** One kind of evidence: a score of zero or more for each path that has any. */
export type Signal = Map<string, number>;

export function credit(signal: Signal, path: string, score: number): void {
  signal.set(path, (signal.get(path) ?? 0) + score);
}

/** BM25's inverse document frequency. */
export function rarity(matching: number, total: number): number {
  return Math.log(1 + (total - matching + 0.5) / (matching + 0.5));
}

/** BM25's weight for a term that a document has `count` times; `relativeLength` is 1 for an average document. */
export function saturation(count: number, relativeLength: number): number {
  const [k1, b] = [1.2, 0.75];
  return (count * (k1 + 1)) / (count + k1 * (1 - b + b * relativeLength));
}
