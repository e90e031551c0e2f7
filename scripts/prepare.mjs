// Builds the package when npm installs it from a checkout or a git URL.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env } = process;
const npm = (...args) => execFileSync(process.execPath, [env.npm_execpath, ...args], { stdio: "inherit" });

// For a git URL, npm runs a second npm in a temporary clone, to fetch what the build needs. Under `install -g` that
// one is global too: it fetches nothing, and links the clone where the package is about to be unpacked.
// The link would also displace dependencies that the first npm is unpacking there. So package.json bundles one small
// library: npm unpacks a package that has a bundle before any of its dependencies.
if (env.npm_config_global === "true" && env._PACOTE_NO_PREPARE_) {
  const installed = join(env.npm_config_global_prefix, "lib/node_modules", env.npm_package_name);
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
  npm("ci", "--global=false", "--prefix=.", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
} else {
  npm("run", "build");
}
