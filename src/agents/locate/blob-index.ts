import type { Cache } from "../../core/ports/cache.js";
import type { Repository } from "../../core/ports/repository.js";
import { type Digest, digester } from "./digest.js";
import { eachPaced } from "./pace.js";
import { load, store } from "./stored.js";

export interface IndexedFile {
  path: string;
  digest: Digest;
}

/** By blob id; null marks a blob that was read and passed over. */
type Digests = Map<string, Digest | null>;

const KEY = "locate/blobs";
const MAX_FILE_BYTES = 2 ** 20;

/** The commit's text files. Only blobs that the cache has not seen are read. */
export async function indexedFiles(repository: Repository, commit: string, cache: Cache): Promise<IndexedFile[]> {
  const [tree, stored] = await Promise.all([repository.listFiles(commit), load<Digests>(cache, KEY)]);
  const entries = tree.filter(({ mode, bytes }) => mode.startsWith("100") && bytes <= MAX_FILE_BYTES);
  const digests: Digests = stored ?? new Map();
  const ids = new Set(entries.map(({ id }) => id));
  const unseen = [...ids].filter((id) => !digests.has(id));
  if (unseen.length > 0) {
    const digestOf = digester();
    await eachPaced(repository.readBlobs(unseen), ({ id, content }) => digests.set(id, digestOf(content)));
    await store(cache, KEY, withFewOthers(digests, ids));
  }
  return entries.flatMap(({ path, id }) => {
    const digest = digests.get(id);
    return digest ? [{ path, digest }] : [];
  });
}

/** Some blobs of earlier commits stay, so that runs on two branches do not evict each other's. */
function withFewOthers(digests: Digests, ids: Set<string>): Digests {
  const others = [...digests].filter(([id]) => !ids.has(id)).slice(-Math.ceil(ids.size / 4));
  return new Map([...others, ...[...digests].filter(([id]) => ids.has(id))]);
}
