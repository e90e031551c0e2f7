import semver from "semver";
import { parse, stringify } from "smol-toml";
import { hasOnly, type Layout, merge, type Table } from "../../ecosystems/dependency-tables.js";
import type { Declarations } from "./declarations.js";
import { isNamedRequirement } from "./lists.js";

const NPM_NAME = /^(@\w[\w.-]*\/)?\w[\w.-]*$/;

const CFG_SECTION = /^\[(options(?:\.extras_require)?)\].*((?:\n(?!\[).*)*)/gm;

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

export function setupCfg(base: string, candidate: string): Declarations {
  const layout: Layout = { ...PYTHON, declarations: ["*.*"], origins: [] };
  return merge(layout, requirementsInCfg(base), requirementsInCfg(candidate), writeCfg);
}

/** The requirement lists of a setup.cfg, by section and key. They are all that a resolver reads there. */
function requirementsInCfg(text: string): Table {
  const sections: Record<string, Record<string, string[]>> = {};
  for (const [, section = "", body = ""] of text.replaceAll("\r", "").matchAll(CFG_SECTION)) {
    const lists = [...body.replace(/(^|\s)#.*/gm, "").matchAll(/^([\w.-]+) *[=:](.*(?:\s*\n[ \t].*)*)/gm)]
      .filter(([, key = ""]) => section !== "options" || /^(install_requires|tests_require)$/.test(key))
      .map(([, key = "", value = ""]) => [key, value.split("\n").flatMap((line) => line.trim() || [])]);
    sections[section] = Object.fromEntries(lists);
  }
  return sections;
}

function writeCfg(sections: Table): string {
  const lines = Object.entries(sections).flatMap(([section, lists]) => [
    `[${section}]`,
    ...Object.entries(lists ?? {}).map(([key, list]) => [`${key} =`].concat(list ?? []).join("\n    ")),
  ]);
  return `${lines.join("\n")}\n`;
}

function isVersioned(name: string, spec: unknown, keys: string[]): boolean {
  const version = hasOnly(spec, keys) ? (spec.version ?? "*") : spec;
  return /^\w[\w.-]*$/.test(name) && typeof version === "string" && /^[\w.*+^~<>=!|, -]+$/.test(version);
}
