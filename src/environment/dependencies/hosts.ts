import { posix } from "node:path";
import type { FailedStep } from "../../core/environment.js";
import type { Repository } from "../../core/ports/repository.js";
import { isRegistrySettings, withoutRegistryAliases } from "../../ecosystems/packages.js";
import type { InstallContext } from "../installation.js";

/** Nobody who writes an issue can read these hosts' logs, so a module's path tells them nothing. */
const COMMON_GO_HOSTS = ["github.com", "golang.org", "google.golang.org", "gopkg.in"];
/** Package managers fetch GitHub's archives from here. */
const GITHUB_ARCHIVES = "codeload.github.com";

const HOST = String.raw`://(?:[^/\s"'@]{0,200}@)?([\w.-]+)`;
const ANY_ADDRESS = new RegExp(HOST, "g");
/** Where a lockfile says that a package comes from. It also holds addresses that nothing fetches, such as sponsors'. */
const LOCKED_ADDRESS = new RegExp(
  String.raw`\b(?:(?:resolved|resolution|tarball|repo)"?:?|(?:url|source|registry|git) ?=)\s*"?[^\s":]{0,250}${HOST}`,
  "g",
);
const GO_MODULE = /(?:^|\s)"?([\w-]+(?:\.[\w-]+)+)(?:\/[^\s"]*)?"?[ \t]+v\d/gm;
const GO_OWN_MODULE = /^module\s+"?([\w.-]+)/gm;

/** The hosts that a file gets packages from. */
export function hostsIn(path: string, text: string): string[] {
  const name = posix.basename(path);
  const isGo = name === "go.mod" || name === "go.sum";
  const patterns = isGo ? [GO_MODULE, GO_OWN_MODULE] : [/lock|shrinkwrap/.test(name) ? LOCKED_ADDRESS : ANY_ADDRESS];
  const source = isGo ? text.replace(/\/\/.*/g, "") : withoutRegistryAliases(text.replaceAll("\\/", "/"));
  const hosts = patterns.flatMap((pattern) => [...source.matchAll(pattern)].map(([, host = ""]) => host.toLowerCase()));
  return [...new Set(hosts)];
}

/** The hosts that have a maintainer's word: those that the base commit uses, and those in its settings. */
export async function trustedHosts({ commit, recipe }: InstallContext, repository: Repository): Promise<string[]> {
  const named = new Set([
    ...recipe.manifests,
    ...recipe.resolvers.flatMap((each) => [...each.manifests, ...each.lockfiles]),
  ]);
  const written = [...recipe.variables.flat(), ...recipe.setup.install, ...recipe.setup.custom].join("\n");
  const hosts = [...recipe.hosts, ...hostsIn("", written)];
  for (const { path } of await repository.listFiles(commit)) {
    if (named.has(path) || isRegistrySettings(path))
      hosts.push(...hostsIn(path, await textAt(repository, commit, path)));
  }
  return [...new Set(hosts.includes("github.com") ? [...hosts, GITHUB_ARCHIVES] : hosts)];
}

/**
 * Refuses a patch whose go.mod or lockfile adds a host without a maintainer's word. Go's proxy asks whatever host a
 * module's path names, out of our own proxy's sight, and a lockfile is obeyed by all who install from it.
 */
export async function newHostStep(
  site: InstallContext,
  repository: Repository,
  tree: string,
  changed: string[],
): Promise<FailedStep | null> {
  const lockfiles = site.recipe.resolvers.flatMap((resolver) => resolver.lockfiles);
  // Nothing is fetched for being in go.sum.
  const paths = changed.filter((path) => lockfiles.includes(path) && posix.basename(path) !== "go.sum");
  if (paths.length === 0) return null;
  const { registries, mirrors } = site.access.routes;
  const trusted = [...(await trustedHosts(site, repository)), ...mirrors.map((mirror) => mirror.replace(/:\d+$/, ""))];
  for (const path of paths) {
    const allowed = [...trusted, ...(posix.basename(path) === "go.mod" ? COMMON_GO_HOSTS : registries)];
    const isAllowed = (host: string): boolean =>
      allowed.some((each) => (each.startsWith("*.") ? host.endsWith(each.slice(1)) : host === each));
    const host = hostsIn(path, await textAt(repository, tree, path)).find((each) => !isAllowed(each));
    if (host === undefined) continue;
    const output = `The change to ${path} was refused. It names ${host}, which is new to this repository. Do without it, or a maintainer can add it to \`environment.hosts\` in .github/fix-me.yml.`;
    return { command: `read ${path}`, output };
  }
  return null;
}

async function textAt(repository: Repository, tree: string, path: string): Promise<string> {
  return new TextDecoder().decode((await repository.readFile(tree, path)) ?? undefined);
}
