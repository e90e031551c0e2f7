import { parse, stringify } from "smol-toml";
import {
  type Declarations,
  hasOnly,
  isVersioned,
  type Layout,
  merge,
  statements,
  type Table,
} from "../dependency-tables.js";
import type { Packaging } from "../knowledge.js";
import { ADOPT_VENV, VENV } from "./installers.js";

export const packaging: Packaging = {
  registries: ["pypi.org", "files.pythonhosted.org", "conda.anaconda.org"],
  mirrorVariables:
    /^(PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|DEFAULT_TIMEOUT)|UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL|PYTHON_INSTALL_MIRROR))$/i,
  registrySettings: /(^|\/)(pip\.conf|uv\.toml|poetry\.toml)$/,
  installs: /^(uv sync|poetry install|(python3? -m )?pip3? install( -q)? -e ["']?\.(\[[\w,-]+\])?["']?)$/,
  installsFrom: ["pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock"],
  beforeResolving: (command) => (command.includes(VENV) ? [ADOPT_VENV] : []),
  formats: [
    [/^pyproject\.toml$/, pyprojectToml],
    [/^setup\.cfg$/, setupCfg],
    [/\.(txt|in)$/, requirementsTxt],
  ],
};

const REQUIREMENT =
  /^([A-Za-z\d][\w.-]*) *(?:(\[[\w, .-]*\]) *)?(?:((?:\( *)?[<>=!~][<>=!~\w.*+, -]*)(?:\) *)?)?(;[\w <>=!~.,'"()-]+)?$/;
const CFG_SECTION = /^\[(options(?:\.extras_require)?)\].*((?:\n(?!\[).*)*)/gm;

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

function pyprojectToml(base: string, candidate: string): Declarations {
  return merge(PYTHON, parse(base), parse(candidate), stringify);
}

function setupCfg(base: string, candidate: string): Declarations {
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

/** A Python requirement by name and version: no address, path, archive or option. */
function isNamedRequirement(text: string): boolean {
  const name = REQUIREMENT.exec(text)?.[1];
  return name !== undefined && !/ -/.test(text) && !/\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)$/i.test(name);
}

/** Only lines that name a package may come or go. Any other line of the base's, such as its index, stays. */
function requirementsTxt(base: string, candidate: string): Declarations {
  const lines = (text: string): string[] => statements(text.replace(/\\\r?\n/g, " "), /(^|\s)#.*/);
  const isNamed = (line: string): boolean => isNamedRequirement(line.replace(/ --hash[= ]\w+:[\da-f]+/g, ""));
  const [before, after] = [lines(base), lines(candidate)];
  const added = after.filter((line) => !before.includes(line));
  const refused = added.find((line) => !isNamed(line));
  if (refused !== undefined) return { kind: "refused", what: refused };
  const kept = before.filter((line) => after.includes(line) || !isNamed(line));
  if (added.length === 0 && kept.length === before.length) return { kind: "unchanged" };
  return { kind: "changed", text: `${[...kept, ...added].join("\n")}\n` };
}
