import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { FIXED_PATHS } from "./channel-sandbox.js";
import { type BorrowedSnapshot, copyInto, removeFolder } from "./folder-snapshots.js";
import { pathsIn } from "./host-folder.js";
import { runOnHost } from "./host-program.js";

/** How a sandbox comes by its work tree and home. */
export interface SandboxFiles {
  /** bwrap's arguments for the sandbox itself. */
  mounts: string[];
  /** The snapshot that an overlay shows beneath the sandbox's own files. */
  below?: BorrowedSnapshot;
  /** What the sandbox's folder held before any command ran. */
  bytesAtStart: number;
  /** For when the sandbox has ended. */
  release(): Promise<void>;
}

const PLACES = ["root", "home"] as const;
/** Unmounting an overlay flushes the disk, so a snapshot smaller than this is quicker to copy. */
const LEAST_OVERLAID_BYTES = 16 * 2 ** 20;

/** The files that are in the sandbox's own folder. */
export function ownFiles(folder: string, bytesAtStart = 0): SandboxFiles {
  const mounts = PLACES.flatMap((place) => ["--bind", pathsIn(folder)[place], FIXED_PATHS[place]]);
  return { mounts, bytesAtStart, release: async () => {} };
}

/** A large snapshot is shown through an overlay, which sends every change to the sandbox's own folder. */
export async function filesFrom(
  snapshot: BorrowedSnapshot,
  folder: string,
  canOverlay: () => Promise<boolean>,
): Promise<SandboxFiles> {
  if (snapshot.bytes >= LEAST_OVERLAID_BYTES && (await canOverlay())) {
    const mounts = await overlay([...snapshot.layersBelow, snapshot.path], folder);
    return { mounts, below: snapshot, bytesAtStart: 0, release: snapshot.release };
  }
  await copyInto(folder, snapshot);
  return ownFiles(folder, snapshot.bytes);
}

/** Takes a sandbox's own files from it, copying nothing. It cannot swap these two folders for links: they are its mounts. */
export async function moveFiles(folder: string, to: string): Promise<void> {
  for (const place of PLACES) await rename(pathsIn(folder)[place], pathsIn(to)[place]);
}

async function overlay(layers: string[], folder: string): Promise<string[]> {
  const mounts: string[] = [];
  for (const place of PLACES) {
    const scratch = join(folder, `overlay-${place}`);
    await mkdir(scratch);
    mounts.push(...layers.flatMap((layer) => ["--overlay-src", pathsIn(layer)[place]]));
    mounts.push("--overlay", pathsIn(folder)[place], scratch, FIXED_PATHS[place]);
  }
  return mounts;
}

/**
 * Tries an overlay in `parent`, since it takes bubblewrap 0.11, Linux 5.11 and a file system with extended attributes.
 * Without the last it mounts, but a folder that is deleted and made again cannot hide its old files.
 */
export async function overlayWorks(parent: string, confined: string[]): Promise<boolean> {
  const trial = await mkdtemp(join(parent, "trial-"));
  try {
    const [snapshot, first, second] = [join(trial, "snapshot"), join(trial, "first"), join(trial, "second")];
    for (const place of PLACES) {
      await mkdir(join(pathsIn(snapshot)[place], "folder", "old"), { recursive: true });
      for (const folder of [first, second]) await mkdir(pathsIn(folder)[place], { recursive: true });
    }
    const run = (files: string[], script: string): Promise<string> =>
      runOnHost([...confined, ...files, "--chdir", FIXED_PATHS.root, "--", "bash", "--norc", "-c", script]);
    await run(await overlay([snapshot], first), "rm -r folder && mkdir -p folder/new");
    return (await run(await overlay([snapshot, first], second), "echo folder/*")) === "folder/new\n";
  } catch {
    return false;
  } finally {
    await removeFolder(trial);
  }
}
