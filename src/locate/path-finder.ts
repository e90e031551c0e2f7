import { eachPaced } from "../core/pace.js";

/** The files that a path, a link or a module's name may mean. */
export type PathFinder = (reference: string) => string[];

/** Files that stand for their folder. */
const FOLDER_FILES = new Set(["__init__", "index", "mod"]);
const MAX_SEGMENTS = 8;

/** Paths, links, `a.b` and `a::b` all become segments, and an extension is one too. */
function segmentsOf(reference: string): string[] {
  return reference.split(/[\\/.:]/).filter(Boolean);
}

/** A file is spelt with its extension, as a module without it, and perhaps as its folder. */
function spellingsOf(path: string): string[][] {
  const file = segmentsOf(path);
  const module = file.slice(0, -1);
  return FOLDER_FILES.has(module.at(-1) ?? "") ? [file, module, module.slice(0, -1)] : [file, module];
}

/**
 * Matches by the longest run of segments that ends a file's path, so an install prefix or a link's host before it,
 * and a line number or a member's name after it, do no harm.
 */
export async function pathFinder(paths: string[]): Promise<PathFinder> {
  const bySuffix = new Map<string, string[]>();
  await eachPaced(paths, (path) => {
    for (const segments of spellingsOf(path)) {
      for (let length = 2; length <= Math.min(segments.length, MAX_SEGMENTS); length++) {
        const suffix = segments.slice(-length).join("/");
        if (!bySuffix.get(suffix)?.push(path)) bySuffix.set(suffix, [path]);
      }
    }
  });
  return (reference) => {
    const segments = segmentsOf(reference).slice(-3 * MAX_SEGMENTS);
    for (let length = Math.min(segments.length, MAX_SEGMENTS); length >= 2; length--) {
      for (let end = segments.length; end >= length; end--) {
        const found = bySuffix.get(segments.slice(end - length, end).join("/"));
        if (found) return found;
      }
    }
    return [];
  };
}
