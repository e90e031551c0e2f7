import { parse, stringify } from "smol-toml";
import { isVersioned, type Layout, merge } from "../dependency-tables.js";
import type { Packaging } from "../knowledge.js";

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

export const packaging: Packaging = {
  registries: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  mirrorVariables: /^(RUSTUP_(DIST_SERVER|UPDATE_ROOT)|CARGO_REGISTRIES_\w+_INDEX)$/i,
  registrySettings: /(^|\/)\.cargo\/config(\.toml)?$/,
  installs: /^cargo fetch$/,
  installsFrom: ["Cargo.toml", "Cargo.lock"],
  formats: [[/^Cargo\.toml$/, (base, candidate) => merge(CARGO, parse(base), parse(candidate), stringify)]],
  registryAlias: "registry+https://github.com/rust-lang/crates.io-index",
};
