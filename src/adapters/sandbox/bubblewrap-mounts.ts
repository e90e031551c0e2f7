import { existsSync, lstatSync, opendirSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { listOnHost } from "./host-program.js";
import type { HostToolchains } from "./host-toolchains.js";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];

// /etc is not shown whole: it holds keys and passwords, which the sandbox could read whenever the operator can.
const ETC_NAMES =
  /^(alternatives|ld\.so\..*|java.*|python.*|perl|php|R|fonts|chromium\.d|ca-certificates|crypto-policies)$/;
const ETC_PATHS = [
  ...["localtime", "timezone", "os-release", "debian_version", "mime.types", "protocols", "services"],
  ...["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/java", "pki/tls/certs", "pki/tls/cert.pem"],
];

/** A folder that holds one of these is one toolchain and nothing else: a venv, conda, a JDK, Go, pyenv and its like. */
const INSTALLATION_SIGNS = ["pyvenv.cfg", "conda-meta", "lib/jvm.cfg", "pkg/tool", "shims"];
/** Of any other folder with a `bin`, such as ~/.local, only these parts are shown. */
const PROGRAM_PARTS = ["lib", "lib64", "libexec", "include", "boot", "conf/logging"];
const CREDENTIALS = [".env", ".env.*", "*npmrc", ".condarc", ".netrc", ".pypirc", "pip.conf", "credentials*"];

/** The host's paths that a sandbox may read: the system, and the toolchains on the operator's PATH. */
export function visiblePaths(
  { operatorHome, pathFolders, otherPaths, systemFiles }: HostToolchains,
  dataDir: string,
): string[] {
  const folders = [
    ...new Set(pathFolders.filter(canList).flatMap((folder) => [resolve(folder), realpathSync(folder)])),
  ];
  const linking = folders.filter((folder) => folder === realpathSync(folder));
  const reached = [...folders.flatMap(toolchainAround), ...linking.flatMap(linkedToolchains), ...otherPaths];
  const [home, data] = [realOrSame(operatorHome), realOrSame(dataDir)];
  const isSafe = (real: string): boolean =>
    ![home, "/tmp", "/etc", "/run", "/var"].some((path) => contains(real, path)) && !contains(data, real);
  const toolchains = [...new Set(reached)]
    .filter((path) => existsSync(path) && isSafe(realpathSync(path)))
    .flatMap((path) => [resolve(path), realpathSync(path)]);
  const etc = [...readdirSync("/etc").filter((name) => ETC_NAMES.test(name)), ...ETC_PATHS, ...systemFiles];
  const all = [...new Set([...SYSTEM, ...etc.map((path) => join("/etc", path)), ...toolchains])].filter(existsSync);
  return all.filter((path) => !all.some((other) => other !== path && contains(other, path)));
}

/** bwrap's arguments that show `paths` read-only, less the data folder and the sockets and credentials near their top. */
export async function readOnlyMounts(paths: string[], dataDir: string, emptyFile: string): Promise<string[]> {
  const links = SYSTEM.filter((path) => paths.includes(path) && lstatSync(path).isSymbolicLink());
  const bound = paths.filter((path) => !links.includes(path));
  const names = CREDENTIALS.map((name) => `-name '${name}'`).join(" -o ");
  const search = `find -H "$@" /usr/local -maxdepth 2 \\( -type s -o -type f \\( ${names} \\) \\) -print0; true`;
  const hidden = await listOnHost(search, ...bound);
  const data = realOrSame(dataDir);
  const dataViews = bound.flatMap((path) => {
    const real = realOrSame(path);
    return contains(real, data) ? [path + data.slice(real.length)] : [];
  });
  return [
    ...links.flatMap((path) => ["--symlink", readlinkSync(path), path]),
    ...bound.flatMap((path) => ["--ro-bind-try", path, path]),
    ...hidden.flatMap((path) => ["--ro-bind", emptyFile, path]),
    ...dataViews.flatMap((path) => ["--tmpfs", path, "--remount-ro", path]),
  ];
}

/** A folder of programs, and what beside it they need. */
function toolchainAround(folder: string): string[] {
  const prefix = dirname(folder);
  if (basename(prefix) === "node_modules") return [prefix];
  if (!/^(s?bin|condabin|shims)$/.test(basename(folder))) return [folder];
  const whole = INSTALLATION_SIGNS.some((sign) => existsSync(join(prefix, sign)));
  return [folder, ...(whole ? [prefix] : []), ...PROGRAM_PARTS.map((part) => join(prefix, part))];
}

/** Where a folder's links lead, step by step: from a venv to its Python, from ~/.local/bin to pipx's venvs. */
function linkedToolchains(folder: string): string[] {
  const follow = (path: string): string[] => {
    if (!lstatSync(path).isSymbolicLink()) return [];
    const target = resolve(realpathSync(dirname(path)), readlinkSync(path));
    if (!existsSync(target)) return [];
    const needed = basename(dirname(target)) === "bin" ? toolchainAround(dirname(target)) : [target];
    return [...needed, ...follow(target)];
  };
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .map((entry) => join(folder, entry.name))
    .filter(isProgram)
    .flatMap(follow);
}

function canList(folder: string): boolean {
  try {
    opendirSync(folder).closeSync();
    return true;
  } catch {
    return false;
  }
}

function isProgram(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

function realOrSame(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

function contains(folder: string, path: string): boolean {
  return folder === "/" || `${path}/`.startsWith(`${folder}/`);
}
