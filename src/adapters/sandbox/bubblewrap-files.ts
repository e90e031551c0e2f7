import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { FIXED_PATHS } from "./channel-sandbox.js";
import { type BorrowedSnapshot, copyInto, removeFolder } from "./folder-snapshots.js";
import { pathsIn } from "./host-folder.js";
import { runOnHost } from "./host-program.js";

/** How a sandbox comes by its work tree and home. */
export interface SandboxFiles {
  /** bwrap's arguments for the sandbox itself. */
  mounts: string[];
  /** The same files for a second bwrap, which only reads them. */
  view: string[];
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
  return { mounts, view: mounts, bytesAtStart, release: async () => {} };
}

/** A large snapshot is shown through an overlay, which sends every change to the sandbox's own folder. */
export async function filesFrom(
  snapshot: BorrowedSnapshot,
  folder: string,
  canOverlay: () => Promise<boolean>,
): Promise<SandboxFiles> {
  if (snapshot.bytes >= LEAST_OVERLAID_BYTES && (await canOverlay())) {
    return { ...(await overlay(snapshot.path, folder)), bytesAtStart: 0, release: snapshot.release };
  }
  await copyInto(folder, snapshot);
  return ownFiles(folder, snapshot.bytes);
}

async function overlay(snapshot: string, folder: string): Promise<Pick<SandboxFiles, "mounts" | "view">> {
  const [mounts, view]: [string[], string[]] = [[], []];
  for (const place of PLACES) {
    const [lower, upper, scratch] = [
      pathsIn(snapshot)[place],
      pathsIn(folder)[place],
      join(folder, `overlay-${place}`),
    ];
    await mkdir(scratch);
    mounts.push("--overlay-src", lower, "--overlay", upper, scratch, FIXED_PATHS[place]);
    // Two overlays may not write to one folder, but the second may take it as a layer to read.
    view.push("--overlay-src", lower, "--overlay-src", upper, "--ro-overlay", FIXED_PATHS[place]);
  }
  return { mounts, view };
}

/**
 * Tries an overlay in `parent`, since it takes bubblewrap 0.11, Linux 5.11 and a file system with extended attributes.
 * Without the last it mounts, but a folder that is deleted and made again cannot hide its old files.
 */
export async function overlayWorks(parent: string, confined: string[]): Promise<boolean> {
  const trial = await mkdtemp(join(parent, "trial-"));
  try {
    const [snapshot, folder] = [join(trial, "snapshot"), join(trial, "sandbox")];
    for (const place of PLACES) {
      await mkdir(join(pathsIn(snapshot)[place], "folder", "old"), { recursive: true });
      await mkdir(pathsIn(folder)[place], { recursive: true });
    }
    const { mounts, view } = await overlay(snapshot, folder);
    const run = (files: string[], script: string): Promise<string> =>
      runOnHost([...confined, ...files, "--chdir", FIXED_PATHS.root, "--", "bash", "--norc", "-c", script]);
    await run(mounts, "rm -r folder && mkdir -p folder/new");
    return (await run(view, "echo folder/*")) === "folder/new\n";
  } catch {
    return false;
  } finally {
    await removeFolder(trial);
  }
}
