import type { Folder } from "../folder.js";
import { versionNumber } from "../pinned-version.js";
import type { Package } from "./package.js";

export interface PackageManager {
  name: "npm" | "pnpm" | "yarn" | "bun";
  /** Those that the repository has. */
  lockfiles: string[];
  /** Gets the manager itself, where it is missing. */
  bootstrap: string[];
  install: string;
  /** Installs changed manifests, and runs no script. */
  resolve: string;
  env: Record<string, string>;
}

export const TOOLS = "$HOME/.node-tools";

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  npm: ["npm-shrinkwrap.json", "package-lock.json"],
  bun: ["bun.lock", "bun.lockb"],
};
const NAMES = ["pnpm", "yarn", "npm", "bun"] as const;

export async function packageManagerOf(folder: Folder, pkg: Package): Promise<PackageManager> {
  const [declared, declaredVersion] = pkg.packageManager?.split("@") ?? [];
  const usesBun =
    folder.has("bunfig.toml") || Object.values(pkg.scripts).some((script) => /(^|[ ;&])bunx? /.test(script));
  const name =
    NAMES.find((candidate) => candidate === declared) ??
    NAMES.find((candidate) => LOCKFILES[candidate].some((path) => folder.has(path))) ??
    (folder.has("pnpm-workspace.yaml") ? "pnpm" : usesBun ? "bun" : "npm");
  const version = versionNumber(name === declared ? declaredVersion : pkg.volta[name]);
  const lockfiles = LOCKFILES[name].filter((path) => folder.has(path));
  const locked = lockfiles.length > 0;
  const bunItself = ensureTool("bun", "bun", (declared === "bun" && versionNumber(declaredVersion)) || "1");
  const manager = (commands: Commands): PackageManager => ({
    name,
    lockfiles,
    ...commands,
    // Scripts may start Bun whatever installs the packages.
    bootstrap: [...commands.bootstrap, ...(usesBun || name === "bun" ? [bunItself] : [])],
  });
  if (name === "npm") return manager(npm(locked));
  if (name === "bun") return manager(bun(locked));
  const header = await folder.start(LOCKFILES[name][0] ?? "");
  if (name === "pnpm") return manager(pnpm(locked, version ?? pnpmForLockfile(header)));
  const isBerry = version ? !version.startsWith("1") : header.includes("__metadata:") || folder.has(".yarnrc.yml");
  return manager(isBerry ? yarnBerry(version ?? yarnForLockfile(header)) : yarnClassic(locked, version ?? "1"));
}

type Commands = Omit<PackageManager, "name" | "lockfiles">;

// Each installation is tried again without scripts, which often fetch browsers or add hooks that tests can do without.

function npm(locked: boolean): Commands {
  const exact = locked ? "npm ci" : 'npm install --no-save --before="$(git log -1 --format=%cI)"';
  return {
    bootstrap: [],
    install: `${exact} || npm install --no-save --legacy-peer-deps --ignore-scripts`,
    resolve: `npm install --ignore-scripts${locked ? "" : " --no-package-lock"}`,
    env: { npm_config_audit: "false", npm_config_fund: "false", npm_config_update_notifier: "false" },
  };
}

function bun(locked: boolean): Commands {
  return {
    bootstrap: [],
    install: "bun install --no-save || bun install --no-save --ignore-scripts",
    resolve: `bun install --ignore-scripts${locked ? "" : " --no-save"}`,
    env: {},
  };
}

function pnpm(locked: boolean, version: string): Commands {
  const install = `pnpm install ${locked ? "--no-frozen-lockfile" : "--no-lockfile"}`;
  return {
    bootstrap: [ensureTool("pnpm", "pnpm", version)],
    install: `${install} || ${install} --ignore-scripts`,
    resolve: `${install} --ignore-scripts --ignore-pnpmfile`,
    env: {},
  };
}

function yarnClassic(locked: boolean, version: string): Commands {
  return {
    bootstrap: [ensureTool("yarn", "yarn", version)],
    install: "yarn install --pure-lockfile || yarn install --pure-lockfile --ignore-scripts",
    resolve: `yarn install --ignore-scripts${locked ? "" : " --no-lockfile"}`,
    env: { YARN_IGNORE_ENGINES: "true" },
  };
}

function yarnBerry(version: string): Commands {
  const withoutScripts = `yarn install ${version.startsWith("2") ? "--skip-builds" : "--mode=skip-build"}`;
  return {
    bootstrap: [ensureTool("yarn", "@yarnpkg/cli-dist", version)],
    install: `yarn install || ${withoutScripts}`,
    resolve: withoutScripts,
    // With node_modules in place of Plug'n'Play, plain `node` and the tools on PATH find their packages too.
    env: { YARN_NODE_LINKER: "node-modules", YARN_ENABLE_IMMUTABLE_INSTALLS: "false", YARN_ENABLE_TELEMETRY: "false" },
  };
}

function ensureTool(program: string, npmPackage: string, version: string): string {
  const pattern = `^${version.replaceAll(".", "\\.")}(\\.|$)`;
  return `${program} --version 2>/dev/null | grep -qE '${pattern}' || npm install --global --prefix "${TOOLS}" ${npmPackage}@${version}`;
}

function pnpmForLockfile(header: string): string {
  const format = Number(header.match(/^lockfileVersion: '?([\d.]+)/m)?.[1] ?? 9);
  if (format >= 9) return "10";
  if (format >= 6) return "8";
  return format >= 5.4 ? "7" : "6";
}

function yarnForLockfile(header: string): string {
  return Number(header.match(/^__metadata:\s+version: (\d+)/m)?.[1] ?? 8) >= 7 ? "4" : "3";
}
