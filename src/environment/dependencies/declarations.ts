import { posix } from "node:path";
import { pomXml } from "../../ecosystems/jvm/pom.js";
import { goMod, requirementsTxt } from "./lists.js";
import { cargoToml, packageJson, pyprojectToml, setupCfg } from "./manifests.js";

export type Declarations =
  | { kind: "unchanged" }
  /** `text` is the base's manifest with the candidate's dependencies, and nothing else of the candidate's. */
  | { kind: "changed"; text: string }
  /** `what` is the declaration that does not come from the repository's own registry. */
  | { kind: "refused"; what: string };

/** Throws when either text is malformed. */
export type ManifestFormat = (base: string, candidate: string) => Declarations;

/** Null for a manifest that cannot be read without running it, such as setup.py. */
export function formatOf(path: string): ManifestFormat | null {
  const name = posix.basename(path);
  if (name === "package.json") return packageJson;
  if (name === "pyproject.toml") return pyprojectToml;
  if (name === "Cargo.toml") return cargoToml;
  if (name === "setup.cfg") return setupCfg;
  if (name === "pom.xml") return pomXml;
  if (name === "go.mod") return goMod;
  return /\.(txt|in)$/.test(name) ? requirementsTxt : null;
}
