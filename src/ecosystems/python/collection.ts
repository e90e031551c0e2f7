import picomatch from "picomatch";
import type { SourceFacts } from "../imports/language.js";
import { captures } from "../imports/scanning.js";

/** The files that pytest's settings make it take, besides those with the usual names. */
export function pytestCollection(settings: string): {
  isNamedTest(path: string): boolean;
  isDoctest(path: string, facts?: SourceFacts): boolean;
} {
  const isDoctestFile = matcher(captures(settings, /--doctest-glob[= ]["']*([^\s"',]+)/g));
  const runsDoctests = settings.includes("--doctest-modules");
  return {
    isNamedTest: matcher(captures(settings, /^[ \t]*python_files\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)/gm)),
    isDoctest: (path, facts) => isDoctestFile(path) || (runsDoctests && facts?.holdsDoctests === true),
  };
}

function matcher(lists: string[]): (path: string) => boolean {
  const globs = lists.flatMap((list) => list.match(/[^\s"'[\],]+/g) ?? []).map((glob) => `**/${glob}`);
  return globs.length > 0 ? picomatch(globs) : () => false;
}
