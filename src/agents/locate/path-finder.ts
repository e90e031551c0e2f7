/** The files that a reference may mean. */
export type PathFinder = (reference: string) => string[];

/** Files that stand for their folder. */
const FOLDER_FILES = new Set(["__init__", "index", "mod"]);
const MAX_SEGMENTS = 12;

/** Paths, links, dotted modules and `a::b` all become segments, and so does an extension. */
function segmentsOf(reference: string): string[] {
  return reference.split(/[\\/.:]/).filter(Boolean);
}

/**
 * Matches by the longest run of segments that ends a file's path, so an install prefix or a link's host before it,
 * and a line number or a member's name after it, do no harm. One bare segment is too weak, unless `alone` allows it.
 */
export function pathFinder(paths: string[]): PathFinder {
  const bySuffix = new Map<string, string[]>();
  for (const path of paths) {
    for (const segments of spellingsOf(path)) {
      for (let length = 2; length <= Math.min(segments.length, MAX_SEGMENTS); length++) {
        const suffix = segments.slice(-length).join("/");
        const found = bySuffix.get(suffix) ?? [];
        bySuffix.set(suffix, found);
        found.push(path);
      }
    }
  }
  return (reference) => {
    const segments = segmentsOf(reference).slice(-2 * MAX_SEGMENTS);
    for (let length = Math.min(segments.length, MAX_SEGMENTS); length >= 2; length--) {
      for (let end = segments.length; end >= length; end--) {
        const found = bySuffix.get(segments.slice(end - length, end).join("/"));
        if (found) return found;
      }
    }
    return [];
  };
}

function spellingsOf(path: string): string[][] {
  const file = segmentsOf(path);
  const module = file.slice(0, -1);
  return FOLDER_FILES.has(module.at(-1) ?? "") ? [file, module, module.slice(0, -1)] : [file, module];
}
