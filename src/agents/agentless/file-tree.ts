import { posix } from "node:path";
import { kindOf } from "../../locate/file-kind.js";

const NOT_TEXT = /\.(png|jpe?g|gif|ico|webp|pdf|mo|woff2?|ttf|eot|zip|gz|jar)$/i;

/**
 * Each folder with its files indented below it, in at most `room` characters. When not all fit, sources come before
 * other files, and those near the likely ones before those far away.
 */
export function fileTree(paths: string[], likely: string[], room: number): { tree: string; leftOut: number } {
  const ranked = paths
    .filter((path) => !NOT_TEXT.test(path))
    .map((path) => ({
      path,
      standing: likely.includes(path) ? 2 : Number(kindOf(path) === "source"),
      nearness: Math.max(0, ...likely.map((other) => sharedFolders(path, other))),
    }))
    .sort((a, b) => b.standing - a.standing || b.nearness - a.nearness);

  const folders = new Map<string, string[]>();
  let [left, listed] = [room, 0];
  for (const { path } of ranked) {
    const [folder, line] = [`${posix.dirname(path)}/`, `  ${posix.basename(path)}`];
    left -= line.length + 1 + (folders.has(folder) ? 0 : folder.length + 1);
    if (left < 0) break;
    folders.set(folder, [...(folders.get(folder) ?? []), line]);
    listed++;
  }
  const lines = [...folders.keys()].sort().flatMap((folder) => [folder, ...(folders.get(folder) ?? []).sort()]);
  return { tree: lines.join("\n"), leftOut: ranked.length - listed };
}

function sharedFolders(path: string, other: string): number {
  const [here, there] = [path.split("/"), other.split("/")];
  return here.findIndex((name, depth) => name !== there[depth] || depth === here.length - 1);
}
