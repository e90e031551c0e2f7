import { posix } from "node:path";
import { isRunnableTest } from "../../test-files.js";
import { asPaths, type Runner, type RunnerCall, SCRIPT } from "../runner.js";

export const mocha: Runner = {
  name: "mocha",
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])_?mocha(\.js)?$/,
    standalone: "npx --no-install mocha",
    names: "paths",
    shortPathOptions: "rRgfu",
    choosing: /^--spec$/,
    select: asPaths,
    alwaysLoaded: hookFiles,
  },
};

/** Mocha loads every script that it is pointed at, and one that holds no test may hold hooks for all the others. */
function hookFiles({ folder, choice, words }: RunnerCall, paths: string[]): string[] {
  const recursive = words.some(({ value }) => value === "--recursive" || value?.includes("**"));
  const named = [...choice.words.map(({ value }) => (value ?? "").replace(/\/?[^/]*[*{].*/, "")), "test"];
  const loads = (path: string): boolean =>
    (choice.includes?.(path) ?? path.startsWith("test/")) &&
    !choice.excludes(path) &&
    (recursive || named.some((name) => posix.join(name, ".") === posix.dirname(path)));
  return paths.filter(
    (path) =>
      SCRIPT.test(path) &&
      /(?<![a-z])(setup|hooks?|helpers?|common|support)(?![a-z])/i.test(posix.basename(path)) &&
      !isRunnableTest(path) &&
      loads(posix.relative(folder, path)),
  );
}
