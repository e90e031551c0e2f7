import { existsSync, readdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { certificateVariables, type Toolchain } from "../../core/toolchains.js";
import { pickVariables } from "./variables.js";

/** What belongs to no ecosystem, or to all. */
const GENERAL: Toolchain = {
  homes: { ASDF_DATA_DIR: ".asdf", DOTNET_ROOT: null },
  certificateVariables: ["SSL_CERT_DIR"],
};

/** What the operator has installed, for the kinds of sandbox that have no image. */
export interface HostToolchains {
  operatorHome: string;
  pathFolders: string[];
  /** Files and folders that `variables` name, and Python's user site-packages. */
  otherPaths: string[];
  /** Under /etc. */
  systemFiles: string[];
  /** All that a sandbox is told of the operator's environment. */
  variables: Record<string, string>;
  /** Lets a sandbox with this home import what `pip install --user` gave the operator, yet install to its own. */
  furnishHome(home: string): Promise<void>;
}

export function findHostToolchains(env: NodeJS.ProcessEnv, known: Toolchain[]): HostToolchains {
  const all = [GENERAL, ...known];
  const operatorHome = env.HOME ?? homedir();
  const pathFolders = [...new Set((env.PATH ?? "/usr/local/bin:/usr/bin:/bin").split(delimiter))].filter(isAbsolute);
  const places = pickVariables(env, certificateVariables(all));
  for (const [name, usual] of all.flatMap(({ homes = {} }) => Object.entries(homes))) {
    const folder = env[name] ?? (usual && join(operatorHome, usual));
    if (folder && existsSync(folder)) places[name] = folder;
  }
  const versions = pickVariables(
    env,
    all.flatMap(({ versionVariables = [] }) => versionVariables),
  );
  const userBase = env.PYTHONUSERBASE ?? join(operatorHome, ".local");
  const sites = userSites(userBase);
  return {
    operatorHome,
    pathFolders,
    otherPaths: [...Object.values(places), ...sites.map((site) => join(userBase, site))].filter(isAbsolute),
    systemFiles: all.flatMap(({ systemFiles = [] }) => systemFiles),
    variables: { PATH: pathFolders.join(delimiter), ...places, ...versions },
    async furnishHome(home: string): Promise<void> {
      for (const site of sites) {
        await mkdir(join(home, ".local", site), { recursive: true });
        await writeFile(join(home, ".local", site, "operator.pth"), `${join(userBase, site)}\n`);
      }
    },
  };
}

function userSites(userBase: string): string[] {
  const versions = existsSync(join(userBase, "lib")) ? readdirSync(join(userBase, "lib")) : [];
  return versions.map((name) => join("lib", name, "site-packages")).filter((site) => existsSync(join(userBase, site)));
}
