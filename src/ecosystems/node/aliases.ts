import { posix } from "node:path";
import type { SourceTree } from "../imports/language.js";
import { foldersAbove, perKey } from "../imports/path-index.js";
import { jsonObjectOf, stringsIn, valueAt } from "../manifest-text.js";

export interface Aliases {
  /** The paths that `paths` and `baseUrl` of a tsconfig, or `imports` of a package.json, make of a name. */
  targets(importer: string, name: string): string[];
  /** A runner or a bundler has aliases too, which are code and cannot be followed. */
  hasUnreadable: boolean;
}

interface Alias {
  /** It may hold one `*`, which stands for the same text in each target. */
  pattern: string;
  targets: string[];
}

const TSCONFIG = /(^|\/)[jt]sconfig[^/]*\.json$/;

export function aliasesOf({ index, settings }: SourceTree): Aliases {
  const json = perKey((path) => jsonObjectOf(settings.get(path) ?? ""));

  /** A tsconfig and those that it extends. */
  const lineage = (path: string, seen: string[] = []): string[] => {
    if (seen.includes(path) || !settings.has(path)) return [];
    const parents = stringsIn(json(path).extends).flatMap((name) => {
      const parent = posix.join(posix.dirname(path), name);
      // One that is named through a workspace's package is found by its own name.
      return name.startsWith(".") ? [parent, `${parent}.json`] : index.endingWith(posix.basename(name));
    });
    return [path, ...parents.flatMap((parent) => lineage(parent, [...seen, path]))];
  };
  const ofTsconfig = (path: string): Alias[] => {
    const configs = lineage(path);
    const option = (config: string, name: string): unknown => valueAt(json(config), "compilerOptions", name);
    const bases = configs.flatMap((config) =>
      stringsIn(option(config, "baseUrl")).map((base) => posix.join(posix.dirname(config), base)),
    );
    return [
      { pattern: "*", targets: bases.map((base) => posix.join(base, "*")) },
      ...configs.flatMap((config) => aliasesIn(option(config, "paths"), [...bases, posix.dirname(config)])),
    ];
  };
  const inFolder = perKey((folder) => [
    ...index.directlyIn(folder).flatMap((path) => (TSCONFIG.test(path) ? ofTsconfig(path) : [])),
    ...aliasesIn(json(posix.join(folder, "package.json")).imports, [folder]),
  ]);

  return {
    targets: (importer, name) =>
      foldersAbove(importer).flatMap((folder) => inFolder(folder).flatMap((alias) => apply(alias, name))),
    hasUnreadable: [...settings].some(
      ([path, text]) =>
        !TSCONFIG.test(path) && /\b(alias|moduleNameMapper|_moduleAliases|module-resolver)\b/.test(text),
    ),
  };
}

function aliasesIn(table: unknown, bases: string[]): Alias[] {
  return Object.entries(Object(table)).map(([pattern, targets]) => ({
    pattern,
    targets: bases.flatMap((base) => stringsIn(targets).map((target) => posix.join(base, target))),
  }));
}

function apply({ pattern, targets }: Alias, name: string): string[] {
  const [start = "", end] = pattern.split("*");
  if (end === undefined) return name === pattern ? targets : [];
  if (!name.startsWith(start) || !name.endsWith(end)) return [];
  return targets.map((target) =>
    posix.join(
      target.replaceAll("*", () => name.slice(start.length, name.length - end.length)),
      ".",
    ),
  );
}
