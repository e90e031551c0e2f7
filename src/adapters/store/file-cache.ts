import { mkdir, readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../core/hash.js";
import type { Cache } from "../../core/ports/cache.js";
import { replaceFile } from "./replace-file.js";

const MAX_BYTES = 512 * 2 ** 20;
/** An entry, or a draft that a dying process left behind. Nothing else in the folder is ever removed. */
const OUR_FILE = /^[0-9a-f]{64}(\.[0-9a-f-]{36})?$/;

/** A cache of one file for each key, which processes may share. The entries unused for longest go first. */
export function fileCache(folder: string, maxBytes = MAX_BYTES): Cache {
  const fileOf = (key: string): string => join(folder, sha256(key));
  // Eviction looks at every entry, so it runs on the first write and then once for each tenth of the bound.
  let bytesUntilEviction = 0;

  return {
    async get(key) {
      const now = new Date();
      await utimes(fileOf(key), now, now).catch(ignore);
      return readFile(fileOf(key)).catch(ignore);
    },
    async put(key, value) {
      if (value.length > maxBytes) return void (await rm(fileOf(key)).catch(ignore));
      await mkdir(folder, { recursive: true }).catch(ignore);
      await replaceFile(fileOf(key), value, 0o600).catch(ignore);
      bytesUntilEviction -= value.length;
      if (bytesUntilEviction > 0) return;
      bytesUntilEviction = maxBytes / 10;
      await evict(folder, maxBytes).catch(ignore);
    },
  };
}

/** Whatever is cached can be computed again, so a full or read-only disk costs time and nothing else. */
function ignore(): null {
  return null;
}

async function evict(folder: string, maxBytes: number): Promise<void> {
  const entries = [];
  for (const name of await readdir(folder)) {
    const file = join(folder, name);
    const stats = OUR_FILE.test(name) && (await stat(file).catch(ignore));
    if (stats) entries.push({ file, bytes: stats.size, usedAt: stats.mtimeMs });
  }
  let total = 0;
  for (const { file, bytes } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
    total += bytes;
    if (total > maxBytes) await rm(file, { force: true });
  }
}
