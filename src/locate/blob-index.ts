import { eachPaced } from "../core/pace.js";
import type { Cache } from "../core/ports/cache.js";
import { isRegularFile, type Repository, type TreeEntry } from "../core/ports/repository.js";
import { load, store } from "../core/stored.js";
import { type Digest, digester } from "./digest.js";
import { type FileKind, kindOf } from "./file-kind.js";

export interface IndexedFile {
  path: string;
  kind: FileKind;
  digest: Digest;
}

/** By blob id; null marks a blob that was read and passed over. */
type Digests = Map<string, Digest | null>;
type Entry = TreeEntry & { kind: FileKind };

const KEY = "locate/blobs";
const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 128 * 2 ** 20;

/** The commit's text files. Only blobs that the cache has not seen are read. */
export async function indexedFiles(repository: Repository, commit: string, cache: Cache): Promise<IndexedFile[]> {
  const [tree, stored] = await Promise.all([repository.listFiles(commit), load<Digests>(cache, KEY)]);
  const entries = await worthReading(tree);
  const digests: Digests = stored ?? new Map();
  const ids = new Set(entries.map(({ id }) => id));
  const unseen = [...ids].filter((id) => !digests.has(id));
  if (unseen.length > 0) {
    const digestOf = digester();
    await eachPaced(repository.readBlobs(unseen), ({ id, content }) => digests.set(id, digestOf(content)));
    await store(cache, KEY, withFewOthers(digests, ids));
  }
  return entries.flatMap(({ path, id, kind }) => {
    const digest = digests.get(id);
    return digest ? [{ path, digest, kind: digest.generated ? "other" : kind }] : [];
  });
}

/** Regular files, sources first, up to a total that bounds the time and memory that any repository can take. */
async function worthReading(tree: TreeEntry[]): Promise<Entry[]> {
  const byKind: Record<FileKind, Entry[]> = { source: [], test: [], other: [] };
  await eachPaced(tree, (entry) => {
    const kind = kindOf(entry.path);
    if (isRegularFile(entry) && entry.bytes <= MAX_FILE_BYTES) byKind[kind].push({ ...entry, kind });
  });
  let total = 0;
  return [...byKind.source, ...byKind.test, ...byKind.other].filter(({ bytes }) => {
    total += bytes;
    return total <= MAX_TOTAL_BYTES;
  });
}

/** Some blobs of earlier commits stay, so that runs on two branches do not evict each other's. */
function withFewOthers(digests: Digests, ids: Set<string>): Digests {
  const others = [...digests].filter(([id]) => !ids.has(id)).slice(-Math.ceil(ids.size / 4));
  return new Map([...others, ...[...digests].filter(([id]) => ids.has(id))]);
}
