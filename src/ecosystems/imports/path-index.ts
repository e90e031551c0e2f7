import { posix } from "node:path";

/** Finds a repository's files by how their paths start or end. The root folder is `.`. */
export class PathIndex {
  readonly #paths: Set<string>;
  readonly #byName = new Map<string, string[]>();
  readonly #byFolder = new Map<string, string[]>();
  readonly #under = new Map<string, string[]>();

  constructor(readonly paths: string[]) {
    this.#paths = new Set(paths);
    for (const path of paths) {
      const [folder, ...above] = foldersAbove(path);
      append(this.#byName, posix.basename(path), path);
      append(this.#byFolder, folder ?? ".", path);
      for (const each of [folder ?? ".", ...above]) append(this.#under, each, path);
    }
  }

  has(path: string): boolean {
    return this.#paths.has(path);
  }

  /** The files whose last whole segments are these. */
  endingWith(suffix: string): string[] {
    const named = this.#byName.get(suffix.slice(suffix.lastIndexOf("/") + 1)) ?? [];
    return named.filter((path) => path === suffix || path.endsWith(`/${suffix}`));
  }

  directlyIn(folder: string): string[] {
    return this.#byFolder.get(folder) ?? [];
  }

  under(folder: string): string[] {
    return this.#under.get(folder) ?? [];
  }
}

/** Innermost first, and ending with `.`. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) folders.push(path.slice(0, end));
  return [...folders, "."];
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Computes once for each key, so the same key always gives the very same value. */
export function perKey<Value>(compute: (key: string) => Value): (key: string) => Value {
  const kept = new Map<string, Value>();
  return (key) => {
    if (!kept.has(key)) kept.set(key, compute(key));
    return kept.get(key) as Value;
  };
}
