import { existsSync } from "node:fs";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Copy } from "../../core/ports/housekeeping.js";
import { folderPrefix } from "../git/mirror.js";
import { runOnHost } from "../sandbox/host-program.js";

/** The mirrors and caches in a data folder, with whatever a crash left among them. */
export async function copiesIn(dataDir: string): Promise<Copy[]> {
  const copies: Copy[] = [];
  for (const parent of ["mirrors", "cache"].map((name) => join(dataDir, name)).filter(existsSync))
    for (const name of await readdir(parent)) {
      // Another process may be removing it.
      const copy = await copyAt(parent, name).catch(() => null);
      if (copy) copies.push(copy);
    }
  return copies;
}

async function copyAt(parent: string, name: string): Promise<Copy> {
  const path = join(parent, name);
  return {
    // du complains of a file that goes while it counts, and still gives its sum.
    bytes: async () =>
      1024 * Number(await runOnHost(["bash", "--norc", "-c", 'du -sk "$1" 2>/dev/null | cut -f1', "bash", path])),
    usedAt: (await stat(path)).mtimeMs,
    isOf: (repository) => name.includes(folderPrefix(repository)),
    async remove() {
      // Nobody may take half a mirror for a whole one.
      const doomed = join(parent, `~${name}`);
      await rm(doomed, { recursive: true, force: true });
      await rename(path, doomed);
      await rm(doomed, { recursive: true, force: true });
    },
  };
}
