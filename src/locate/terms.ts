import { stemmer } from "stemmer";

/** A word or identifier. The ranges hold the alphabets, and match much faster than `\p{L}`. */
const WORD = /[\w\u00c0-\u0dff\u1e00-\u1fff]{1,64}|[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]{1,64}/g;
/** Thai, Chinese, Japanese and Korean run words together, so their terms are overlapping pairs of characters. */
const UNSPACED = /^[\u0e00-\u0eff\u3040-\ud7af]/;
const PART_BOUNDARY = /_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const PHRASE_WORDS = 3;

export function linesIn(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

export function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** `parseHeaders` gives the stems of "parse" and "headers", and itself, spelt as `parse_headers` would be. */
export function termsOf(word: string): string[] {
  if (UNSPACED.test(word)) return Array.from(word.slice(1), (_, at) => word.slice(at, at + 2));
  const parts = word.split(PART_BOUNDARY).flatMap((part) => part.toLowerCase() || []);
  const terms = parts.length > 1 ? [...parts, parts.join("")] : parts;
  return terms.filter((term) => term.length > 1 && !/^\d+$/.test(term)).map(stemmer);
}

export function termsIn(text: string): string[] {
  return wordsIn(text).flatMap(termsOf);
}

/** Each run of three words, so that a message is still recognised with values filled in. */
export function phrasesIn(line: string): string[] {
  const words = wordsIn(line.toLowerCase());
  return words.slice(PHRASE_WORDS - 1).map((_, at) => words.slice(at, at + PHRASE_WORDS).join(" "));
}

export function tally<Item>(items: Iterable<Item>): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}
