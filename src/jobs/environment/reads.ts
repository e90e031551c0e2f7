import type { Sandbox } from "../../core/ports/sandbox.js";
import { chore, listPaths, xargsOver } from "./chores.js";
import { digest } from "./snapshots.js";
import { type Source, trackedFiles, trackedFolders } from "./sources.js";

/** Stands for the whole commit: set-up read git's objects, or the file system does not say what it read. */
const WHOLE_COMMIT = ".git";
const CANARY = ".git/read-canary";
const AGE = "touch -ach -t 200001010000";

/**
 * Nobody can tell from a script's text whether it copies or compiles the source, but access times tell afterwards.
 * Resolves to a function that lists the tracked files read, and the folders listed, since this call.
 */
export async function watchReads(sandbox: Sandbox, sources: Source[]): Promise<() => Promise<string[]>> {
  const tracked = [...trackedFiles(sources).map(({ path }) => path), ...trackedFolders(sources)];
  const objects = await listPaths(sandbox, "find .git/objects -type f -print0");
  const watched = [...tracked, ...objects, CANARY];
  await chore(
    sandbox,
    `echo canary >${CANARY}
    ${await xargsOver(sandbox, watched)} ${AGE}
    cp ${CANARY} ${CANARY}-copy`,
  );
  return async () => {
    // A hard link takes a file's content without reading it.
    const find = `find "$@" -maxdepth 0 -atime +365 \\( -type d -o -links 1 \\) -print0`;
    const listed = await listPaths(sandbox, `${await xargsOver(sandbox, watched)} bash -c '${find}' - || true`);
    const unread = new Set(listed.map((path) => path.slice("./".length)));
    if (unread.has(CANARY) || objects.some((path) => !unread.has(path))) return [WHOLE_COMMIT];
    return tracked.filter((path) => !unread.has(path));
  };
}

/** Equal for two commits when set-up, reading these paths, would have seen the same in both. */
export function readsDigest(sources: Source[], reads: string[]): string {
  if (reads.includes(WHOLE_COMMIT)) return digest(sources.map(({ commit }) => commit));
  const read = new Set(reads);
  const files = trackedFiles(sources);
  const parentRead = (path: string): boolean => read.has(path.includes("/") ? path.replace(/\/[^/]*$/, "") : ".");
  return digest([
    files.filter(({ path }) => read.has(path)),
    [...files.map(({ path }) => path), ...trackedFolders(sources)].filter(parentRead),
  ]);
}
