import { LRUCache } from "lru-cache";
import { textOf } from "../core/text.js";
import { definedBy, importedBy, messagesIn } from "./declarations.js";
import { linesIn, phrasesIn, tally, termsOf, wordsIn } from "./terms.js";

export type FeatureKind = "term" | "definition" | "phrase";

/** What ranking needs to know of one blob. It depends on the bytes alone, so it holds at any path and commit. */
export interface Digest {
  /** The hashes of its features, in ascending order, and how often each occurs. */
  keys: Uint32Array;
  counts: Uint16Array;
  /** For each term, a bit for each of the file's passages that has it. */
  passages: Uint32Array;
  /** How many terms it has. */
  length: number;
  imports: string[];
  generated: boolean;
}

/** A file is cut into at most this many passages, of at least `PASSAGE_LINES` lines. */
export const PASSAGES = 32;
const PASSAGE_LINES = 30;
const MINIFIED_LINE_LENGTH = 300;
const MAX_REMEMBERED_WORDS = 100_000;
const GENERATED =
  /@generated|generated.{0,80}do not (?:edit|modify)|file (?:is|was) (?:auto-?|automatically )generated/is;

/** FNV-1a, cut to what V8 holds as a small integer. A rare collision only blurs a score. */
export function featureKey(kind: FeatureKind, text: string): number {
  const feature = `${kind} ${text}`;
  let hash = 0x811c9dc5;
  for (let at = 0; at < feature.length; at++) hash = Math.imul(hash ^ feature.charCodeAt(at), 0x01000193);
  return hash >>> 1;
}

/** Where a feature stands in the digest's arrays; -1 when the file lacks it. */
export function placeOf({ keys }: Digest, key: number): number {
  let low = 0;
  let high = keys.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((keys[middle] as number) < key) low = middle + 1;
    else high = middle;
  }
  return keys[low] === key ? low : -1;
}

/** Makes digests, or null of a binary or minified file. It remembers the words it has split, as files share most. */
export function digester(): (content: Uint8Array) => Digest | null {
  const remembered = new LRUCache<string, number[]>({
    max: MAX_REMEMBERED_WORDS,
    memoMethod: (word) => termsOf(word).map((term) => featureKey("term", term)),
  });
  const keysOf = (word: string): number[] => remembered.get(word) ?? remembered.memo(word);
  return (content) => {
    if (content.includes(0)) return null;
    const text = textOf(content);
    const lines = linesIn(text);
    // The ten spare lines let a short file have a long line or two.
    const minified = text.length > MINIFIED_LINE_LENGTH * (lines.length + 10);
    return minified ? null : digestOf(text, lines, keysOf);
  };
}

function digestOf(text: string, lines: string[], keysOf: (word: string) => number[]): Digest {
  const counts = new Map<number, number>();
  let length = 0;
  const passages = new Map<number, number>();
  const size = Math.max(PASSAGE_LINES, Math.ceil(lines.length / PASSAGES));
  for (let at = 0; at * size < lines.length; at++) {
    for (const [word, count] of tally(wordsIn(lines.slice(at * size, (at + 1) * size).join("\n")))) {
      for (const key of keysOf(word)) {
        counts.set(key, (counts.get(key) ?? 0) + count);
        passages.set(key, (passages.get(key) ?? 0) | (1 << at));
        length += count;
      }
    }
  }
  const imports = new Set<string>();
  for (const line of lines) {
    for (const message of messagesIn(line)) {
      for (const phrase of phrasesIn(message)) counts.set(featureKey("phrase", phrase), 1);
    }
    const name = definedBy(line);
    if (name) counts.set(featureKey("definition", name), 1);
    const module = importedBy(line);
    if (module) imports.add(module);
  }
  const keys = new Uint32Array([...counts.keys()]).sort();
  return {
    keys,
    counts: new Uint16Array(keys.map((key) => Math.min(counts.get(key) ?? 0, 0xffff))),
    passages: keys.map((key) => passages.get(key) ?? 0),
    length,
    // A copy, because V8 keeps a whole file's text alive for the sake of any slice of it.
    imports: structuredClone([...imports]),
    generated: GENERATED.test(text.slice(0, 500)),
  };
}
