import { definedBy, importedBy, messagesIn } from "./declarations.js";
import { phrasesIn, termsOf, wordsIn } from "./terms.js";

export type FeatureKind = "term" | "definition" | "phrase";

/** What ranking needs to know of one blob. It depends on the bytes alone, so it holds at any path and commit. */
export interface Digest {
  /** The hashes of its features, in ascending order; the next two arrays run parallel. */
  keys: Uint32Array;
  counts: Uint16Array;
  /** One bit for each passage of the file that has the feature. */
  passages: Uint32Array;
  /** How many terms it has. */
  length: number;
  imports: string[];
  generated: boolean;
}

export const PASSAGES = 32;
const MIN_PASSAGE_LINES = 30;
const MINIFIED_LINE_LENGTH = 300;
const MAX_REMEMBERED_WORDS = 100_000;
const GENERATED = /@generated|generated.{0,80}do not (?:edit|modify)|auto-?generated|automatically generated/i;

/** FNV-1a, cut to what V8 holds as a small integer. A rare collision only blurs a score. */
export function featureKey(kind: FeatureKind, text: string): number {
  let hash = 0x811c9dc5 ^ kind.charCodeAt(0);
  for (let at = 0; at < text.length; at++)
    hash = Math.imul(Math.imul(hash, 0x01000193) ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 1;
}

/** Where `key` stands in the digest's arrays, or -1. */
export function positionOf({ keys }: Digest, key: number): number {
  let [low, high] = [0, keys.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((keys[middle] as number) < key) low = middle + 1;
    else high = middle;
  }
  return keys[low] === key ? low : -1;
}

/** Makes digests, or null of a binary or minified file. It remembers the words it has split, as files share most. */
export function digester(): (content: Uint8Array) => Digest | null {
  const remembered = new Map<string, number[]>();
  const keysOf = (word: string): number[] => {
    let keys = remembered.get(word);
    if (!keys) {
      keys = termsOf(word).map((term) => featureKey("term", term));
      remembered.set(word, keys);
    }
    return keys;
  };
  return (content) => {
    if (content.includes(0)) return null;
    if (remembered.size > MAX_REMEMBERED_WORDS) remembered.clear();
    const lines = new TextDecoder().decode(content).split(/\r\n?|\n/);
    const minified = content.length > MINIFIED_LINE_LENGTH * (lines.length + 10);
    return minified ? null : digestOf(lines, keysOf);
  };
}

function digestOf(lines: string[], keysOf: (word: string) => number[]): Digest {
  const features = new Map<number, { count: number; passages: number }>();
  const add = (key: number, passage: number): void => {
    const feature = features.get(key);
    if (!feature) return void features.set(key, { count: 1, passages: passage });
    feature.count++;
    feature.passages |= passage;
  };
  const imports = new Set<string>();
  const passageLines = Math.max(MIN_PASSAGE_LINES, Math.ceil(lines.length / PASSAGES));
  let length = 0;
  lines.forEach((line, number) => {
    const passage = 1 << Math.floor(number / passageLines);
    for (const word of wordsIn(line)) {
      const keys = keysOf(word);
      for (const key of keys) add(key, passage);
      length += keys.length;
    }
    for (const phrase of messagesIn(line).flatMap(phrasesIn)) add(featureKey("phrase", phrase), passage);
    const name = definedBy(line);
    if (name) add(featureKey("definition", name), passage);
    const module = importedBy(line);
    if (module) imports.add(module);
  });

  const keys = Uint32Array.from(features.keys()).sort();
  const counts = new Uint16Array(keys.length);
  const passages = new Uint32Array(keys.length);
  keys.forEach((key, at) => {
    const feature = features.get(key);
    counts[at] = Math.min(feature?.count ?? 0, 0xffff);
    passages[at] = feature?.passages ?? 0;
  });
  const generated = GENERATED.test(lines.slice(0, 10).join(" ").slice(0, 1000));
  return { keys, counts, passages, length, imports: [...imports], generated };
}
