import { posix } from "node:path";
import {
  ANYTHING,
  type Language,
  type Link,
  type Linker,
  type SourceFacts,
  type SourceTree,
} from "../imports/language.js";
import { foldersAbove, perKey } from "../imports/path-index.js";
import { captures, startsPrograms } from "../imports/scanning.js";
import { tomlTableOf, valueAt } from "../manifest-text.js";

/** Its imports are the modules that it declares. */
function scan(text: string): SourceFacts {
  return {
    imports: captures(text, /\bmod (\w+);/g),
    runsAnything:
      /\b(?:trybuild|assert_cmd|trycmd|snapbox|libloading|automod)\b/.test(text) ||
      (/\bprocess::(?:\{[^}]{0,200})?Command\b/.test(text) && startsPrograms(text, /\bCommand::new\(/g)),
    readsFiles: /\b(?:fs::|File::open|include_(?:str|bytes|dir)!|insta::)/.test(text),
    holdsTests: /#\[(?:\w+::)*\w*test\w*\b|#\[cfg\((?:all\()?test\b/.test(text),
    holdsDoctests: /^[ \t]*(?:\/\/[/!]|\*)[ \t]*```|\bdoc = include_str!/m.test(text),
  };
}

/** A trait can be implemented anywhere in a crate, so a crate counts as a whole. */
function linker({ index, settings, isRunnableTest }: SourceTree): Linker {
  const crates = index.endingWith("Cargo.toml").map((path) => posix.dirname(path));
  const manifestOf = perKey((crate) => tomlTableOf(settings.get(posix.join(crate, "Cargo.toml")) ?? ""));
  const crateOf = (path: string): string | undefined =>
    foldersAbove(path).find((folder) => index.has(posix.join(folder, "Cargo.toml")));
  const isIntegrationTest = (path: string, crate: string): boolean => path.startsWith(posix.join(crate, "tests/"));
  const filesOf = perKey((crate) =>
    index.under(crate).filter((path) => path.endsWith(".rs") && crateOf(path) === crate),
  );
  const sourcesOf = perKey((crate) => filesOf(crate).filter((path) => !isIntegrationTest(path, crate)));
  const helpersOf = perKey((crate) =>
    filesOf(crate).filter((path) => isIntegrationTest(path, crate) && !isRunnableTest(path)),
  );
  // A workspace may give a dependency another name, and patch in a crate that only an outside one uses.
  const workspaces = crates.map(manifestOf);
  const renamed = workspaces.flatMap((manifest) => dependenciesIn(valueAt(manifest, "workspace")));
  const patched = workspaces.flatMap(({ patch }) =>
    Object.values(Object(patch)).flatMap((list) => Object.keys(Object(list))),
  );
  const usedBy = perKey((crate): Link[] => {
    const manifest = manifestOf(crate);
    const listed = [manifest, ...Object.values(Object(manifest.target))].flatMap(dependenciesIn);
    const inherited = renamed.filter(({ key }) => listed.some((each) => each.key === key));
    const names = new Set<unknown>([...[...listed, ...inherited].map(({ name }) => name), ...patched]);
    return crates.filter((other) => names.has(valueAt(manifestOf(other), "package", "name"))).map(sourcesOf);
  });
  return {
    links(path, { imports }) {
      const crate = crateOf(path);
      if (crate === undefined) return [ANYTHING];
      const modules = imports
        .flatMap((name) => [posix.dirname(path), path.slice(0, -3)].map((folder) => posix.join(folder, name)))
        .flatMap((module) => [`${module}.rs`, `${module}/mod.rs`])
        .filter((module) => index.has(module));
      return [
        sourcesOf(crate),
        ...usedBy(crate),
        ...modules,
        ...(isIntegrationTest(path, crate) ? [helpersOf(crate)] : []),
      ];
    },
    isTest: (path, facts) =>
      path.endsWith(".rs") &&
      !isIntegrationTest(path, crateOf(path) ?? ".") &&
      (facts?.holdsTests === true || facts?.holdsDoctests === true),
  };
}

function dependenciesIn(table: unknown): { key: string; name: unknown }[] {
  return ["dependencies", "dev-dependencies", "build-dependencies"].flatMap((list) =>
    Object.entries(Object(valueAt(table, list))).map(([key, value]) => ({
      key,
      name: valueAt(value, "package") ?? key,
    })),
  );
}

export const rustImports: Language = {
  name: "rust",
  files: /\.rs$/,
  settings: /^Cargo\.toml$/,
  scan,
  linker,
  importsByName,
  loadedFromOutside: { manifest: "Cargo.toml", sign: /\b(cdylib|staticlib|pyo3|napi|wasm-bindgen)\b/ },
};

/** A module that only tests see has its attribute right before it. */
const MODULE = /(#\[cfg\(test\)\]\s*)?(?:pub(?:\(\w+\))? +)?mod +(\w+);/g;

function importsByName(from: string, text: string, module: string): boolean {
  const parents = [posix.dirname(from), from.replace(/\.rs$/, "")];
  return [...text.matchAll(MODULE)].some(
    ([, forTests, name = ""]) => !forTests && parents.some((parent) => posix.join(parent, name) === module),
  );
}
