import { posix } from "node:path";
import { eachPaced } from "../../core/pace.js";
import { isRegularFile, type TreeEntry } from "../../core/ports/repository.js";
import { load, store } from "../../core/stored.js";
import { textOf } from "../../core/text.js";
import type { SourceFacts } from "../../ecosystems/imports/language.js";
import { LANGUAGES, languageOf } from "../../ecosystems/imports/languages.js";
import { isTestFile } from "../../ecosystems/test-files.js";
import type { Testbed } from "../testbed.js";
import { namesPreloads } from "./preloads.js";
import { countWords, type WordCounts } from "./words.js";

/** What is kept of one file. */
export interface Scan {
  /** For code. */
  facts?: SourceFacts;
  /** The words in its strings that could name a file or a module. What is filled in as it runs is written `*`. */
  quoted: string[];
  /** For tests. */
  words?: WordCounts;
  /** For settings. */
  text?: string;
}

/** Raise the number when a scan's shape or meaning changes, in any language. */
const KEY = "affected/scans/1";
const MAX_FILE_BYTES = 2 * 2 ** 20;
const MAX_TOTAL_BYTES = 256 * 2 ** 20;
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const QUOTED = /["'`]([^"'`\n]{1,300})(?=["'`])/g;
const FILLED_IN = /\$?\{[^{}]*\}|%[sdv]/g;

/**
 * The files of both trees, by path. One that changed has what either version uses, so a removed import still counts.
 * A file that is too large, is missing or is a link has no scan. Only blobs that the cache has not seen are read.
 */
export async function scanFiles(
  { repository, cache, signal }: Pick<Testbed, "repository" | "cache" | "signal">,
  before: TreeEntry[],
  after: TreeEntry[],
): Promise<Map<string, Scan>> {
  const ids = new Map(before.map(({ path, id }) => [path, id]));
  const old = await worthScanning(before);
  const entries = [...old, ...(await worthScanning(after.filter(({ path, id }) => ids.get(path) !== id)))];
  const stored = (await load<Map<string, Scan>>(cache, KEY)) ?? new Map<string, Scan>();
  const unseen = [
    ...new Map(entries.filter(({ key }) => !stored.has(key)).map((entry) => [entry.key, entry])).values(),
  ];
  const baseIsKnown = old.every(({ key }) => stored.has(key));
  if (unseen.length > 0) {
    let next = 0;
    await eachPaced(repository.readBlobs(unseen.map(({ id }) => id)), ({ content }) => {
      signal.throwIfAborted();
      const entry = unseen[next++];
      if (entry) stored.set(entry.key, scanOf(entry.path, content));
    });
  }
  // A patch's own few files are quicker to scan again than the whole is to store.
  if (!baseIsKnown) await store(cache, KEY, withFewOthers(stored, new Set(old.map(({ key }) => key))));
  const scans = new Map<string, Scan>();
  for (const { path, key } of entries) {
    const scan = stored.get(key);
    if (scan) scans.set(path, merged(scans.get(path), scan));
  }
  return scans;
}

/** A blob's scan depends on its path only through what its key says. */
async function worthScanning(tree: TreeEntry[]): Promise<(TreeEntry & { key: string })[]> {
  const entries: (TreeEntry & { key: string })[] = [];
  let total = 0;
  await eachPaced(tree, (entry) => {
    const [language, settings] = [languageOf(entry.path), isSettings(entry.path)];
    if (!(language || settings) || !isRegularFile(entry) || entry.bytes > MAX_FILE_BYTES) return;
    // A partial clone gives no size for a blob that it lacks.
    if (entry.bytes === 0 && entry.id !== EMPTY_BLOB) return;
    total += entry.bytes;
    const key = [entry.id, language?.name, settings, isTestFile(entry.path)].join();
    if (total <= MAX_TOTAL_BYTES) entries.push({ ...entry, key });
  });
  return entries;
}

function isSettings(path: string): boolean {
  return namesPreloads(path) || LANGUAGES.some(({ settings }) => settings?.test(posix.basename(path)));
}

function scanOf(path: string, content: Uint8Array): Scan {
  const text = textOf(content).replace(/\r\n?/g, "\n");
  const facts = languageOf(path)?.scan(text);
  const scan: Scan = { quoted: [], ...(isSettings(path) ? { text } : {}) };
  if (facts) {
    const isTest = isTestFile(path);
    // A test that calls a server on this machine may be calling the repository's own.
    facts.runsAnything ||= isTest && /\/\/(localhost|127\.0\.0\.1):\d/.test(text);
    scan.facts = facts;
    scan.quoted = quotedWords(text, facts.readsFiles || facts.runsAnything);
    if (isTest || facts.holdsTests || facts.holdsDoctests) scan.words = countWords(text);
  }
  // A copy, because V8 keeps a whole file's text alive for the sake of any slice of it.
  return structuredClone(scan);
}

/** A plain word, with no dot or slash, is kept only where it could be a part of a path that the file opens. */
function quotedWords(text: string, opensFiles: boolean): string[] {
  const words = new Set<string>();
  for (const [, quoted = ""] of text.matchAll(QUOTED)) {
    if (opensFiles && /^[\w-]+$/.test(quoted)) words.add(quoted);
    if (!/[./]/.test(quoted)) continue;
    for (const word of quoted.replace(FILLED_IN, "*").split(/[\s=:,;()<>[\]\\$|]+/)) {
      if (/[./]/.test(word) && /[^\d.*/+-]/.test(word)) words.add(word);
    }
  }
  return [...words];
}

function merged(old: Scan | undefined, now: Scan): Scan {
  if (!old?.facts || !now.facts) return now;
  const both = (one: string[], other: string[]): string[] => [...new Set([...one, ...other])];
  return {
    ...now,
    quoted: both(old.quoted, now.quoted),
    facts: {
      ...now.facts,
      imports: both(old.facts.imports, now.facts.imports),
      ...(now.facts.declares && { declares: both(old.facts.declares ?? [], now.facts.declares) }),
    },
  };
}

/** Some scans of earlier commits stay, so that runs on two branches do not evict each other's. */
function withFewOthers(scans: Map<string, Scan>, keys: Set<string>): Map<string, Scan> {
  const others = [...scans].filter(([key]) => !keys.has(key)).slice(-Math.ceil(keys.size / 4));
  return new Map([...others, ...[...scans].filter(([key]) => keys.has(key))]);
}
