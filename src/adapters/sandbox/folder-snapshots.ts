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
import { basename, join, parse } from "node:path";
import { diskFull, ExplainedError, messageOf } from "../../core/errors.js";
import type { SnapshotInfo } from "../../core/ports/sandbox.js";
import { REMOVE_FOLDER } from "./host-folder.js";
import { runOnHost } from "./host-program.js";
import { checkSnapshotName, missingSnapshot } from "./snapshot-name.js";

const ABANDONED_AFTER_MS = 2 * 24 * 3600 * 1000;

/** A snapshot's files, which stay as they are until `release`, even if the snapshot is replaced or removed. */
export interface BorrowedSnapshot {
  path: string;
  /** The folders that it is laid over, lowest first. Only an overlay can show a snapshot that has any. */
  layersBelow: string[];
  /** With those of its layers. */
  bytes: number;
  release(): Promise<void>;
}

/**
 * Snapshots as folders, shared between processes without a lock. `names/NAME` links to a finished folder in `copies`,
 * and is replaced in one step. A reader pins a copy and then checks that it still has its name; a remover takes the
 * name away and then looks for pins. So one of the two always sees the other.
 */
export class FolderSnapshots {
  private readonly names: string;
  private readonly copies: string;
  /** `pins/COPY.ID` links to a reader's folder or to a copy laid over it, and counts for as long as that exists, so a crash leaves none. */
  private readonly pins: string;

  constructor(folder: string) {
    this.names = join(folder, "names");
    this.copies = join(folder, "copies");
    this.pins = join(folder, "pins");
  }

  /**
   * `fill` puts `work` and `home` in the folder that it is given. With `below`, those are an overlay's changes to that
   * snapshot, which is then kept for as long as this one is. Nobody sees the result until the function it gives is called.
   */
  async draft(
    name: string,
    fill: (copy: string) => Promise<void>,
    below?: BorrowedSnapshot,
  ): Promise<() => Promise<void>> {
    await Promise.all([this.names, this.copies].map((folder) => mkdir(folder, { recursive: true })));
    const copy = await mkdtemp(join(this.copies, "copy-"));
    try {
      await fill(copy);
      if (below) {
        await symlink(join("..", basename(below.path)), join(copy, "below"));
        await symlink(join("..", "copies", basename(copy)), this.pinOf(below.path, copy));
      }
      const kibibytes = Number.parseInt(await runOnHost(["du", "-sk", copy]), 10);
      await writeFile(join(copy, "bytes"), String(kibibytes * 1024 + (below?.bytes ?? 0)));
    } catch (cause) {
      await removeFolder(copy);
      throw copyFailure(cause);
    }
    return async () => {
      const replaced = await this.copyOf(name);
      await symlink(join("..", "copies", basename(copy)), `${copy}.link`);
      await rename(`${copy}.link`, join(this.names, name));
      if (replaced) await this.discard(replaced);
      await this.sweep();
    };
  }

  async sweep(): Promise<void> {
    await removeAbandoned(this.copies, [...(await this.named()), ...(await this.pinned())]);
  }

  /** `reader` is the folder of the sandbox that needs it. */
  async borrow(name: string, reader: string): Promise<BorrowedSnapshot> {
    const copy = await this.copyOf(checkSnapshotName(name));
    if (!copy) throw missingSnapshot(name);
    const pin = this.pinOf(copy, reader);
    const isNamed = async (): Promise<boolean> => (await this.copyOf(name)) === copy;
    const release = async (): Promise<void> => {
      await rm(pin, { force: true });
      if (!(await isNamed())) await this.discard(copy);
    };
    try {
      await mkdir(this.pins, { recursive: true });
      await symlink(reader, pin);
    } catch (cause) {
      throw copyFailure(cause);
    }
    if (!(await isNamed())) return release().then(() => this.borrow(name, reader));
    const bytes = await readFile(join(copy, "bytes"), "utf8").catch(ifMissing);
    if (bytes === undefined) throw missingSnapshot(name);
    const now = new Date();
    await lutimes(join(this.names, name), now, now).catch(ifMissing);
    return { path: copy, layersBelow: await layersBelow(copy), bytes: Number(bytes), release };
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

  async remove(name: string): Promise<void> {
    const copy = await this.copyOf(checkSnapshotName(name));
    await rm(join(this.names, name), { force: true });
    if (copy) await this.discard(copy);
  }

  /** A copy that is pinned is left for its last reader to discard. */
  private async discard(copy: string): Promise<void> {
    if ((await this.pinned()).includes(copy)) return;
    const below = (await layersBelow(copy)).at(-1);
    await rename(copy, `${copy}.old`).then(() => removeFolder(`${copy}.old`), ifMissing);
    if (!below) return;
    await rm(this.pinOf(below, copy), { force: true });
    if (!(await this.named()).includes(below)) await this.discard(below);
  }

  private pinOf(copy: string, reader: string): string {
    return join(this.pins, `${basename(copy)}.${basename(reader)}`);
  }

  private async named(): Promise<(string | undefined)[]> {
    const names = (await readdir(this.names).catch(ifMissing)) ?? [];
    return Promise.all(names.map((each) => this.copyOf(each)));
  }

  /** The copies that are being read. Pins that no longer count are removed on the way. */
  private async pinned(): Promise<string[]> {
    const copies: string[] = [];
    for (const pin of (await readdir(this.pins).catch(ifMissing)) ?? []) {
      if (existsSync(join(this.pins, pin))) copies.push(join(this.copies, parse(pin).name));
      else await rm(join(this.pins, pin), { force: true });
    }
    return copies;
  }

  private async copyOf(name: string): Promise<string | undefined> {
    const target = await readlink(join(this.names, name)).catch(ifMissing);
    return target && join(this.names, target);
  }
}

async function layersBelow(copy: string): Promise<string[]> {
  const target = await readlink(join(copy, "below")).catch(ifMissing);
  return target ? [...(await layersBelow(join(copy, target))), join(copy, target)] : [];
}

/** Copies a snapshot's `work` and `home`, and whatever was saved beside them, into `folder`, and releases it. */
export async function copyInto(folder: string, snapshot: BorrowedSnapshot): Promise<void> {
  try {
    await runOnHost(["cp", "-a", `${snapshot.path}/.`, folder]);
  } catch (cause) {
    throw copyFailure(cause);
  } finally {
    await snapshot.release();
  }
}

/** Removes what a crash left in `parent` days ago. */
export async function removeAbandoned(parent: string, keep: (string | undefined)[] = []): Promise<void> {
  for (const name of (await readdir(parent).catch(ifMissing)) ?? []) {
    const path = join(parent, name);
    const stats = keep.includes(path) ? undefined : await lstat(path).catch(ifMissing);
    if (stats && Date.now() - stats.ctimeMs > ABANDONED_AFTER_MS) await removeFolder(path);
  }
}

export async function removeFolder(path: string): Promise<void> {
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
