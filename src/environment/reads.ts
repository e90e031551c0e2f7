import { posix } from "node:path";
import type { Sandbox } from "../core/ports/sandbox.js";
import { chore, listPaths, xargsOver } from "./chores.js";
import type { PathsRead } from "./receipt.js";
import { shortKey } from "./snapshots.js";
import { type Source, trackedFiles, trackedFolders } from "./sources.js";

/** Stands for the whole commit: set-up read git's objects, or the file system does not say what it read. */
const WHOLE_COMMIT = ".git";
const CANARY = ".git/read-canary";
const AGE = "touch -ach -t 200001010000";

export interface Watched<T> {
  result: T;
  reading: PathsRead;
}

/**
 * Nobody can tell from a script's text whether it copies or compiles the source, but access times tell afterwards:
 * they give the tracked files that `work` read and the folders that it listed.
 */
export async function watchReads<T>(sandbox: Sandbox, sources: Source[], work: () => Promise<T>): Promise<Watched<T>> {
  const tracked = [...trackedFiles(sources).map(({ path }) => path), ...trackedFolders(sources)];
  const objects = await listPaths(sandbox, "find .git/objects -type f -print0");
  const watched = [...tracked, ...objects, CANARY];
  await chore(
    sandbox,
    `echo canary >${CANARY}
    ${await xargsOver(sandbox, watched)} ${AGE}
    cp ${CANARY} ${CANARY}-copy`,
  );
  const result = await work();
  // A hard link takes a file's content without reading it.
  const find = `find "$@" -maxdepth 0 -atime +365 \\( -type d -o -links 1 \\) -print0`;
  const listed = await listPaths(sandbox, `${await xargsOver(sandbox, watched)} bash -c '${find}' - || true`);
  const unread = new Set(listed.map((path) => path.slice("./".length)));
  const untold = unread.has(CANARY) || objects.some((path) => !unread.has(path));
  const paths = untold ? [WHOLE_COMMIT] : tracked.filter((path) => !unread.has(path));
  return { result, reading: { paths, digest: digestOf(sources, paths) } };
}

/** Whether set-up would have seen the same in these sources. */
export function readsTheSame(sources: Source[], reading: PathsRead): boolean {
  return digestOf(sources, reading.paths) === reading.digest;
}

function digestOf(sources: Source[], paths: string[]): string {
  if (paths.includes(WHOLE_COMMIT)) return shortKey(sources.map(({ commit }) => commit));
  const read = new Set(paths);
  const files = trackedFiles(sources);
  const names = [...files.map(({ path }) => path), ...trackedFolders(sources)];
  return shortKey([files.filter(({ path }) => read.has(path)), names.filter((path) => read.has(posix.dirname(path)))]);
}
