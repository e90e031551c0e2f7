import type { Repository } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";

/** A merge that is under way. */
export interface Merging {
  parents: [string, string];
  conflicts: string[];
}

const MARKER = /^(?:[<>|]{7}(?: .*)?|={7})$/gm;

/** The conflicting files that still hold what the merge left there for someone to resolve. */
export async function unresolved(repository: Repository, tree: string, merging: Merging): Promise<string[]> {
  const found: string[] = [];
  for (const { path } of await repository.changes(merging.parents[1], tree)) {
    const markersIn = async (version: string): Promise<string[]> =>
      textOf(await repository.readFile(version, path)).match(MARKER) ?? [];
    // Where a file meets a folder, git moves the file aside under its commit's name.
    const isSetAside = merging.parents.some((commit) => path.endsWith(`~${commit}`));
    const markers = await markersIn(tree);
    // A heading's underline, or a page about git, may rightly hold such a line.
    const rightful = markers.length > 0 ? (await Promise.all(merging.parents.map(markersIn))).flat() : [];
    if (isSetAside || markers.some((marker) => !rightful.includes(marker))) found.push(path);
  }
  return found;
}
