import { posix } from "node:path";

/** What it takes to point one runner at some of its files. */
export interface Narrowing {
  /** The files that it can run. */
  takes: RegExp;
  /** The file that marks a folder from which it is run. */
  manifest: string | null;
  /** How it is named in a command, up to its arguments. */
  program: RegExp;
  /** How to start it when the suite hides it behind a program that cannot be read, such as make. */
  standalone: string;
  /** How its bare arguments name tests: as paths and globs, also as dotted modules or parts of paths, and so on. */
  names: "paths" | "modules" | "patterns" | "packages" | "nothing";
  /** Its one-letter options whose value may be a path. Long ones are told by their names. */
  shortPathOptions?: string;
  /** Options with a value that choose tests. The new choice replaces them. */
  choosing?: RegExp;
  /** The same, for those with no value. */
  choosingFlags?: RegExp;
  /** The arguments that choose these files, which are given from the folder that it runs in. */
  select(files: string[], packageOf: (file: string) => RustPackage): string[];
}

export interface RustPackage {
  name: string | null;
  /** The file's path inside the package. */
  path: string;
}

export const SCRIPT = /\.[cm]?[jt]sx?$/;

const asPaths = (files: string[]): string[] => files.map((file) => (file.startsWith("-") ? `./${file}` : file));
const unique = (words: string[]): string[] => [...new Set(words)];

export const NARROWINGS: Record<string, Narrowing> = {
  pytest: {
    takes: /\.py$/,
    manifest: null,
    program: /(^|[ /])(pytest|py\.test)$/,
    standalone: "python -m pytest",
    names: "modules",
    shortPathOptions: "ckmop",
    choosingFlags: /^--pyargs$/,
    select: asPaths,
  },
  unittest: {
    takes: /\.py$/,
    manifest: null,
    program: /-m unittest$|(manage|django-admin)(\.py)? test$/,
    standalone: "python -m unittest",
    names: "modules",
    shortPathOptions: "k",
    choosing: /^(-[spt]|--(start-directory|pattern|top-level-directory))$/,
    choosingFlags: /^discover$/,
    select: (files) => files.map((file) => file.replace(/\.py$/, "").replaceAll("/", ".")),
  },
  vitest: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])vitest(\.mjs)?( run)?$/,
    standalone: "npx --no-install vitest run",
    names: "patterns",
    shortPathOptions: "crt",
    select: asPaths,
  },
  jest: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])(jest(\.js)?|(react-scripts|craco) test)$/,
    standalone: "npx --no-install jest",
    names: "patterns",
    shortPathOptions: "ct",
    choosing: /^--(testPathPatterns?|test-path-patterns?)$/,
    choosingFlags: /^--runTestsByPath$/,
    select: (files) => ["--runTestsByPath", ...asPaths(files)],
  },
  mocha: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])_?mocha(\.js)?$/,
    standalone: "npx --no-install mocha",
    names: "paths",
    shortPathOptions: "rRgfu",
    choosing: /^--spec$/,
    select: asPaths,
  },
  "node:test": {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])(node|tsx)( \S+)* --test$/,
    standalone: "node --test",
    names: "paths",
    shortPathOptions: "rC",
    select: asPaths,
  },
  go: {
    takes: /\.go$/,
    manifest: "go.mod",
    program: /(^|[ /])go test$/,
    standalone: "go test",
    names: "packages",
    shortPathOptions: "o",
    select: (files) => unique(files.map((file) => `./${posix.dirname(file)}`)),
  },
  cargo: {
    takes: /\.rs$/,
    manifest: "Cargo.toml",
    program: /(^|[ /])cargo( \+\S+)? test$/,
    standalone: "cargo test",
    names: "nothing",
    choosing: /^(-p|--(package|exclude|bin|test))$/,
    choosingFlags: /^--(workspace|all|lib|bins|tests|doc|all-targets)$/,
    select: (files, packageOf) => {
      const places = files.map(packageOf);
      const packages = unique(places.flatMap(({ name }) => name ?? []));
      const targets = places.map(({ path }) => /^tests\/([^/]+)(?:\.rs|\/main\.rs)$/.exec(path)?.[1] ?? "");
      return [
        ...packages.flatMap((name) => ["-p", name]),
        // A source file's tests may be in the library, a program or the documentation: that takes the whole package.
        ...(targets.includes("") ? [] : unique(targets).flatMap((target) => ["--test", target])),
      ];
    },
  },
  maven: {
    takes: /\.(java|kt|scala|groovy)$/,
    manifest: null,
    program: /(^|[ /])mvnw?$/,
    standalone: "mvn -o test",
    names: "nothing",
    choosingFlags: /^-Dtest=/,
    select: (files) => [
      `-Dtest=${unique(files.map((file) => posix.parse(file).name)).join(",")}`,
      "-Dsurefire.failIfNoSpecifiedTests=false",
      "-DfailIfNoTests=false",
    ],
  },
};
