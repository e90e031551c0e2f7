import { existsSync, readdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { pickVariables } from "./variables.js";

/** Variables that name a toolchain's folder, with where under the operator's home it is when they are unset. */
const TOOLCHAIN_HOMES: Record<string, string | null> = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  ASDF_DATA_DIR: ".asdf",
  JAVA_HOME: null,
  GOROOT: null,
  DOTNET_ROOT: null,
};
const VERSION_CHOICES = ["RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION"];
const CERTIFICATES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
];

/** What the operator has installed, for the kinds of sandbox that have no image. */
export interface HostToolchains {
  operatorHome: string;
  pathFolders: string[];
  /** Files and folders that `variables` name, and Python's user site-packages. */
  otherPaths: string[];
  /** All that a sandbox is told of the operator's environment. */
  variables: Record<string, string>;
  /** Lets a sandbox with this home import what `pip install --user` gave the operator, yet install to its own. */
  furnishHome(home: string): Promise<void>;
}

export function findHostToolchains(env: NodeJS.ProcessEnv): HostToolchains {
  const operatorHome = env.HOME ?? homedir();
  const pathFolders = [...new Set((env.PATH ?? "/usr/local/bin:/usr/bin:/bin").split(delimiter))].filter(isAbsolute);
  const places = pickVariables(env, CERTIFICATES);
  for (const [name, usual] of Object.entries(TOOLCHAIN_HOMES)) {
    const folder = env[name] ?? (usual && join(operatorHome, usual));
    if (folder && existsSync(folder)) places[name] = folder;
  }
  const userBase = env.PYTHONUSERBASE ?? join(operatorHome, ".local");
  const sites = userSites(userBase);
  return {
    operatorHome,
    pathFolders,
    otherPaths: [...Object.values(places), ...sites.map((site) => join(userBase, site))].filter(isAbsolute),
    variables: { PATH: pathFolders.join(delimiter), ...places, ...pickVariables(env, VERSION_CHOICES) },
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
