import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isTestFile } from "../test-files.js";

/** What is needed to turn a runner's paths and names into the repository's. */
export interface WorkTreePaths {
  /** The work tree's absolute path, with links resolved and without. */
  roots: string[];
  /** Other folders that differ from one sandbox or run to the next, with what to call each. */
  aliases: [folder: string, name: string][];
  /** The files with some runner's `sourceEndings`. */
  sources: string[];
}

/** The path from the repository's root, or null for one outside it. */
export function pathInCheckout(
  checkout: WorkTreePaths,
  path: string,
  folder = checkout.roots[0] ?? "/",
): string | null {
  const absolute = posix.resolve(folder, path);
  const inside = checkout.roots.map((root) => posix.relative(root, absolute)).find((rest) => !/^\.\.(\/|$)/.test(rest));
  return inside === undefined ? null : inside || ".";
}

/** The text without colours, and without this sandbox's paths. */
export function readable(text: string, checkout: WorkTreePaths): string {
  let plain = stripVTControlCharacters(text);
  // Only where a path starts: with the root at /work, "src/work/a.js" stays whole.
  const replace = (folder: string, name: string): void => {
    if (!plain.includes(folder)) return;
    const escaped = folder.replace(/[^\w/]/g, "\\$&");
    const end = folder.endsWith("/") ? "" : "(?![\\w.-])";
    plain = plain.replace(new RegExp(`(?:file://|(?<![\\w./]))${escaped}${end}`, "g"), () => name);
  };
  for (const root of checkout.roots) {
    replace(`${root}/`, "");
    replace(root, ".");
  }
  for (const [folder, name] of checkout.aliases) replace(folder, name);
  return plain;
}

/** The first of the repository's test files that a message names by its absolute path. */
export function mentionedTestFile(message: string, checkout: WorkTreePaths): string | null {
  const paths = (stripVTControlCharacters(message).match(/\/[^\s:'"()]+/g) ?? []).flatMap(
    (word) => /^\/.+\.\w+/.exec(word) ?? [],
  );
  const inside = paths.map((path) => pathInCheckout(checkout, path));
  return inside.find((path) => path !== null && isTestFile(path) && !/node_modules|site-packages/.test(path)) ?? null;
}
