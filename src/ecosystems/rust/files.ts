import { parse as parseToml } from "smol-toml";
import type { FileKinds, TestFileRules } from "../knowledge.js";
import { valueAt } from "../manifest-text.js";
import { changesPart, lines } from "../text-parts.js";

export const files: FileKinds = {
  manifests: ["Cargo.toml"],
  settings: ["rust-toolchain*"],
  lockfiles: ["Cargo.lock"],
  byproducts: ["**/target/{debug,release,nextest}/**"],
  foundByName: ["build.rs"],
};

export const testFiles: TestFileRules = {
  names: /^(tests|.*_tests?)\.rs$/,
  isRunnable: (path) => /(^|\/)tests\/([^/]+|[^/]+\/main)\.rs$/.test(path),
  settings: /(^|\/)(nextest\.toml|\.cargo\/config(\.toml)?)$/,
  changesSettings: (path, before, after) =>
    path.endsWith(".rs")
      ? assertionMacros(after) > assertionMacros(before ?? "")
      : changesPart([[/(^|\/)Cargo\.toml$/, cargoPart]], path, before, after),
};

function cargoPart(text: string): unknown {
  const manifest = parseToml(text);
  const library = ["test", "doctest", "harness"].map((key) => valueAt(manifest, "lib", key));
  const profiles = ["test", "dev"].map((profile) => valueAt(manifest, "profile", profile));
  return [manifest.test, library, profiles, valueAt(manifest, "package", "autotests")];
}

/** A macro of an assertion's name takes its place in all the tests below it. */
function assertionMacros(text: string): number {
  return lines(text, /macro_rules!\s*assert(_eq|_ne)?\b/).length;
}
