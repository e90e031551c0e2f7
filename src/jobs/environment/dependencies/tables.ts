import { isDeepStrictEqual } from "node:util";
import semver from "semver";
import { parse, stringify } from "smol-toml";
import type { Declarations } from "./declarations.js";
import { isNamedRequirement } from "./lists.js";

type Table = Record<string, unknown>;

interface Layout {
  /** Where dependencies are declared, as dotted paths in which `*` is any key. */
  declarations: string[];
  /** Where the manifest says where packages come from. */
  origins: string[];
  /** Whether a dependency comes from the registry. `name` is null for an item of a list. */
  isNamed(name: string | null, spec: unknown): boolean;
}

const NPM_NAME = /^(@\w[\w.-]*\/)?\w[\w.-]*$/;

const NPM: Layout = {
  declarations: [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
    "overrides",
    "resolutions",
    "pnpm.overrides",
  ],
  origins: [],
  isNamed(name, spec) {
    if (name === null || !NPM_NAME.test(name) || typeof spec !== "string") return false;
    const range = spec.replace(/^(npm:(@\w[\w.-]*\/)?\w[\w.-]*@|workspace:|catalog:)/, "");
    // semver drops the words that it does not know, so the characters are checked too.
    const isRange = /^[\w.*+^~<>=| -]*$/.test(range) && semver.validRange(range) !== null;
    return /^([a-z][\w-]*|[~^])$/.test(range) || (isRange && !/\.(tgz|tar|gz)$/i.test(range));
  },
};

const PYTHON: Layout = {
  declarations: [
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.uv.dev-dependencies",
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.poetry.extras.*",
  ],
  origins: ["tool.uv.sources", "tool.uv.index", "tool.uv.index-url", "tool.uv.extra-index-url", "tool.poetry.source"],
  isNamed(name, spec) {
    if (name !== null) return isVersioned(name, spec, ["version", "extras", "optional", "python", "markers"]);
    return typeof spec === "string" ? isNamedRequirement(spec) : hasOnly(spec, ["include-group"]);
  },
};

const CARGO: Layout = {
  declarations: ["dependencies", "dev-dependencies", "build-dependencies"]
    .flatMap((table) => [table, `target.*.${table}`])
    .concat("workspace.dependencies", "features.*"),
  origins: ["patch", "replace"],
  // A feature's list turns optional dependencies on, and can name nothing that is not declared.
  isNamed: (name, spec) =>
    name === null ||
    isVersioned(name, spec, ["version", "features", "default-features", "optional", "package", "workspace"]),
};

export function packageJson(base: string, candidate: string): Declarations {
  const read = (text: string): Table => JSON.parse(text);
  // npm indents the lockfile as the manifest is.
  const indent = /^[ \t]+/m.exec(base)?.[0] ?? 2;
  return merge(NPM, read(base), read(candidate), (table) => `${JSON.stringify(table, null, indent)}\n`);
}

export function pyprojectToml(base: string, candidate: string): Declarations {
  return merge(PYTHON, parse(base), parse(candidate), stringify);
}

export function cargoToml(base: string, candidate: string): Declarations {
  return merge(CARGO, parse(base), parse(candidate), stringify);
}

function merge(layout: Layout, base: Table, candidate: Table, write: (table: Table) => string): Declarations {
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

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function pathsIn(value: unknown, [key, ...rest]: string[]): string[][] {
  if (key === undefined) return [[]];
  if (!isTable(value)) return [];
  return Object.keys(value)
    .filter((name) => key === "*" || key === name)
    .flatMap((name) => pathsIn(value[name], rest).map((path) => [name, ...path]));
}

function valueAt(table: Table, path: string[]): unknown {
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

function hasOnly(spec: unknown, keys: string[]): spec is Table {
  return isTable(spec) && Object.keys(spec).every((key) => keys.includes(key));
}

function isVersioned(name: string, spec: unknown, keys: string[]): boolean {
  const version = hasOnly(spec, keys) ? (spec.version ?? "*") : spec;
  return /^\w[\w.-]*$/.test(name) && typeof version === "string" && /^[\w.*+^~<>=!|, -]+$/.test(version);
}
