import { isDeepStrictEqual } from "node:util";

export type Declarations =
  | { kind: "unchanged" }
  /** `text` is the base's manifest with the candidate's dependencies, and nothing else of the candidate's. */
  | { kind: "changed"; text: string }
  /** `what` is the declaration that does not come from the repository's own registry. */
  | { kind: "refused"; what: string };

export type Table = Record<string, unknown>;

export interface Layout {
  /** Where dependencies are declared, as dotted paths in which `*` is any key. */
  declarations: string[];
  /** Where the manifest says where packages come from. */
  origins: string[];
  /** Whether a dependency comes from the registry. `name` is null for an item of a list. */
  isNamed(name: string | null, spec: unknown): boolean;
}

/** Gives the base the declarations of the candidate, for a manifest that parses to nested tables. */
export function merge(layout: Layout, base: Table, candidate: Table, write: (table: Table) => string): Declarations {
  const differing = (patterns: string[]): string[][] =>
    patterns
      .flatMap((pattern) => [base, candidate].flatMap((table) => pathsIn(table, pattern.split("."))))
      .filter((path) => !isDeepStrictEqual(valueAt(base, path), valueAt(candidate, path)));

  const [origin] = differing(layout.origins);
  if (origin) return { kind: "refused", what: origin.join(".") };
  const paths = differing(layout.declarations);
  for (const path of paths) {
    const known = entriesOf(valueAt(base, path));
    const refused = entriesOf(valueAt(candidate, path)).find(
      (entry) => !known.some((old) => isDeepStrictEqual(old, entry)) && !layout.isNamed(...entry),
    );
    if (refused) return { kind: "refused", what: `${refused[0] ?? ""} ${JSON.stringify(refused[1])}`.trim() };
  }
  if (paths.length === 0) return { kind: "unchanged" };
  return {
    kind: "changed",
    text: write(paths.reduce((table, path) => put(table, path, valueAt(candidate, path)), base)),
  };
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function pathsIn(value: unknown, [key, ...rest]: string[]): string[][] {
  if (key === undefined) return [[]];
  if (!isTable(value)) return [];
  return Object.keys(value)
    .filter((name) => key === "*" || key === name)
    .flatMap((name) => pathsIn(value[name], rest).map((path) => [name, ...path]));
}

export function valueAt(table: Table, path: string[]): unknown {
  return path.reduce<unknown>(
    (value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    table,
  );
}

/** A copy with the value at `path`. Both writers leave out a key whose value is undefined. */
function put(table: Table, [key = "", ...rest]: string[], value: unknown): Table {
  const inner = valueAt(table, [key]);
  return { ...table, [key]: rest.length === 0 ? value : put(isTable(inner) ? inner : {}, rest, value) };
}

function entriesOf(value: unknown): [name: string | null, spec: unknown][] {
  if (value === undefined) return [];
  return isTable(value) ? Object.entries(value) : [value].flat().map((item) => [null, item]);
}

export function hasOnly(spec: unknown, keys: string[]): spec is Table {
  return isTable(spec) && Object.keys(spec).every((key) => keys.includes(key));
}

/** A dependency by name and version, as a string or as a table with no other keys than these. */
export function isVersioned(name: string, spec: unknown, keys: string[]): boolean {
  const version = hasOnly(spec, keys) ? (spec.version ?? "*") : spec;
  return /^\w[\w.-]*$/.test(name) && typeof version === "string" && /^[\w.*+^~<>=!|, -]+$/.test(version);
}

/** The lines of a manifest that is a list, without comments or layout. */
export function statements(text: string, comment: RegExp): string[] {
  return text
    .split(/\r\n?|\n/)
    .map((line) => line.replace(comment, "").replace(/\s+/g, " ").trim())
    .filter(Boolean);
}
