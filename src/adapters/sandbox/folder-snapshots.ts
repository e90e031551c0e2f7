import { existsSync } from "node:fs";
import {
  lstat,
  lutimes,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  writeFile,
} from "node:fs/promises";
import { basename, join } from "node:path";
import { diskFull, ExplainedError, messageOf } from "../../core/errors.js";
import type { SnapshotInfo } from "../../core/ports/sandbox.js";
import { pathsIn, REMOVE_FOLDER } from "./host-folder.js";
import { runOnHost } from "./host-program.js";
import { checkSnapshotName, missingSnapshot } from "./snapshot-name.js";

const ABANDONED_AFTER_MS = 2 * 24 * 3600 * 1000;

/**
 * Snapshots as folders, shared between processes without a lock. `names/NAME` links to a finished folder in `copies`,
 * and is replaced in one step. A copy is renamed before it is deleted, so a reader can tell that it read a whole one.
 */
export class FolderSnapshots {
  private readonly names: string;
  private readonly copies: string;

  constructor(folder: string) {
    this.names = join(folder, "names");
    this.copies = join(folder, "copies");
  }

  /** `fill` puts `work` and `home` in the folder that it is given. */
  async save(name: string, fill: (copy: string) => Promise<void>): Promise<void> {
    await Promise.all([this.names, this.copies].map((folder) => mkdir(folder, { recursive: true })));
    const copy = await mkdtemp(join(this.copies, "copy-"));
    try {
      await fill(copy);
      const kibibytes = Number.parseInt(await runOnHost(["du", "-sk", copy]), 10);
      await writeFile(join(copy, "bytes"), String(kibibytes * 1024));
    } catch (cause) {
      await removeFolder(copy);
      throw copyFailure(cause);
    }
    const replaced = await this.copyOf(name);
    await symlink(join("..", "copies", basename(copy)), `${copy}.link`);
    await rename(`${copy}.link`, join(this.names, name));
    if (replaced) await discard(replaced);
    await this.sweep();
  }

  async sweep(): Promise<void> {
    const names = (await readdir(this.names).catch(ifMissing)) ?? [];
    await removeAbandoned(this.copies, await Promise.all(names.map((each) => this.copyOf(each))));
  }

  /** Copies a snapshot's `work` and `home`, and whatever was saved beside them, into `folder`. */
  async restore(name: string, folder: string): Promise<void> {
    const copy = await this.copyOf(checkSnapshotName(name));
    if (!copy || !existsSync(copy)) throw missingSnapshot(name);
    const now = new Date();
    let failure: unknown;
    try {
      await lutimes(join(this.names, name), now, now);
      await runOnHost(["cp", "-a", `${copy}/.`, folder]);
    } catch (error) {
      failure = error;
    }
    if (!existsSync(copy)) {
      const { root, home } = pathsIn(folder);
      await Promise.all([root, home].map(removeFolder));
      return this.restore(name, folder);
    }
    if (failure) throw copyFailure(failure);
  }

  async list(): Promise<SnapshotInfo[]> {
    const describe = async (name: string): Promise<SnapshotInfo> => ({
      name,
      bytes: Number(await readFile(join(this.names, name, "bytes"), "utf8")),
      usedAt: Math.round((await lstat(join(this.names, name))).mtimeMs),
    });
    const names = (await readdir(this.names).catch(ifMissing)) ?? [];
    return (await Promise.all(names.map((name) => describe(name).catch(ifMissing)))).flatMap((info) => info ?? []);
  }

  /** A sandbox works on a copy of its own, so no live one needs the snapshot. */
  async remove(name: string): Promise<void> {
    const copy = await this.copyOf(checkSnapshotName(name));
    await rm(join(this.names, name), { force: true });
    if (copy) await discard(copy);
  }

  private async copyOf(name: string): Promise<string | undefined> {
    const target = await readlink(join(this.names, name)).catch(ifMissing);
    return target && join(this.names, target);
  }
}

/** The size of the snapshot that was restored into `folder`, or 0 if none was. */
export async function restoredBytes(folder: string): Promise<number> {
  return Number((await readFile(join(folder, "bytes"), "utf8").catch(ifMissing)) ?? 0);
}

/** Removes what a crash left in `parent` days ago. */
export async function removeAbandoned(parent: string, keep: (string | undefined)[] = []): Promise<void> {
  for (const name of (await readdir(parent).catch(ifMissing)) ?? []) {
    const path = join(parent, name);
    const stats = keep.includes(path) ? undefined : await lstat(path).catch(ifMissing);
    if (stats && Date.now() - stats.ctimeMs > ABANDONED_AFTER_MS) await removeFolder(path);
  }
}

async function discard(copy: string): Promise<void> {
  await rename(copy, `${copy}.old`).then(() => removeFolder(`${copy}.old`), ifMissing);
}

async function removeFolder(path: string): Promise<void> {
  await runOnHost(["bash", "--norc", "-c", REMOVE_FOLDER, "bash", path]);
}

function copyFailure(cause: unknown): ExplainedError {
  if (/No space left|ENOSPC|[Qq]uota exceeded/.test(messageOf(cause))) return diskFull(messageOf(cause));
  const message = "The sandbox's files could not be copied. Check the free disk space in FIX_ME_DATA.";
  return new ExplainedError(message, { cause, output: messageOf(cause) });
}

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
