/** How often a text uses each word, by the words' hashes in ascending order. */
export interface WordCounts {
  keys: Uint32Array;
  counts: Uint8Array;
  total: number;
}

const IDENTIFIER = /[A-Za-z_][\w]{1,63}/g;
const PART_BOUNDARY = /[^A-Za-z\d]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;

export function identifiersIn(text: string): string[] {
  return text.match(IDENTIFIER) ?? [];
}

/** `parseHeaders` and `parse_header` both give "parse" and "header". */
export function partsOf(name: string): string[] {
  return name
    .split(PART_BOUNDARY)
    .map((part) => part.toLowerCase().replace(/(?<=[a-z]{2}[^s])s$/, ""))
    .filter((part) => part.length > 1);
}

/** An identifier counts as itself, and as each of its parts. The two kinds never meet. */
export function wordsOf(identifier: string): string[] {
  return [`=${identifier}`, ...partsOf(identifier)];
}

export function countWords(text: string): WordCounts {
  const identifiers = new Map<string, number>();
  for (const name of identifiersIn(text)) identifiers.set(name, (identifiers.get(name) ?? 0) + 1);
  const counts = new Map<number, number>();
  let total = 0;
  for (const [name, count] of identifiers) {
    total += count;
    for (const key of wordsOf(name).map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + count);
  }
  const keys = Uint32Array.from(counts.keys()).sort();
  return { keys, counts: Uint8Array.from(keys, (key) => Math.min(counts.get(key) ?? 0, 255)), total };
}

/** FNV-1a, cut to a small integer. A collision only blurs a rank. */
export function keyOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193);
  return hash >>> 2;
}

export function countOf({ keys, counts }: WordCounts, key: number): number {
  let [low, high] = [0, keys.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((keys[middle] ?? 0) < key) low = middle + 1;
    else high = middle;
  }
  return keys[low] === key ? (counts[low] ?? 0) : 0;
}
