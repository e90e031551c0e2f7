import semver from "semver";
import { type Declarations, type Layout, merge, type Table } from "../dependency-tables.js";
import type { Packaging } from "../knowledge.js";
import { INSTALLED_RUNNERS } from "./scripts.js";

export const packaging: Packaging = {
  registries: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
  mirrorVariables: /^(NPM_CONFIG_REGISTRY|COREPACK_NPM_REGISTRY|YARN_(REGISTRY|NPM_REGISTRY_SERVER))$/i,
  // Otherwise `npx` waits 70 seconds for a program that is not installed.
  offlineVariables: { npm_config_fetch_retries: "0" },
  registrySettings: /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml)$/,
  installs: /^(npm (ci|install)|(pnpm|bun) install|yarn( install)?)$/,
  programs: {
    folder: "./node_modules/.bin",
    startedBy: new RegExp(`(^|[&;(] *)(\\w+=\\S* )*(${INSTALLED_RUNNERS}|tsx|nyc|c8|cross-env)( |$)`, "m"),
  },
  installsFrom: [
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    ".npmrc",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
  ],
  formats: [[/^package\.json$/, packageJson]],
};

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

function packageJson(base: string, candidate: string): Declarations {
  const read = (text: string): Table => JSON.parse(text);
  // npm indents the lockfile as the manifest is.
  const indent = /^[ \t]+/m.exec(base)?.[0] ?? 2;
  return merge(NPM, read(base), read(candidate), (table) => `${JSON.stringify(table, null, indent)}\n`);
}
