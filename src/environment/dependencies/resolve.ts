import type { FailedStep, Resolution } from "../../core/environment.js";
import type { DependencyResolver } from "../../core/environment-plan.js";
import { messageOf } from "../../core/errors.js";
import type { Repository } from "../../core/ports/repository.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import type { Declarations } from "../../ecosystems/dependency-tables.js";
import { formatOf, isRegistrySettings, stepsBeforeResolving } from "../../ecosystems/packages.js";
import { chore, inSandbox } from "../chores.js";
import { type OrderedVariables, stepRunner } from "../commands.js";
import type { InstallContext } from "../installation.js";
import { hasSnapshot, holdSnapshot, inTurn } from "../snapshots.js";
import { settleSources } from "../work-tree.js";
import { newHostStep, trustedHosts } from "./hosts.js";

/** The commit's own environment, with its snapshot and key. */
interface Base {
  site: InstallContext;
  repository: Repository;
  snapshot: string;
  key: string;
}

type Installed = { kind: "installed"; tree: string; snapshot: string } | Exclude<Resolution, { kind: "resolved" }>;

const KEPT_LOCKFILES = ".fix-me-lockfiles";
const NPM_REGISTRY = "https://registry.npmjs.org/";

/** Installs what a candidate's manifests declare. The sandbox has a network, so nothing else of the candidate enters. */
export async function resolveDependencies(base: Base, tree: string, signal: AbortSignal): Promise<Installed> {
  const { site, repository } = base;
  const changed = (await repository.changes(site.commit, tree)).map(({ path }) => path);
  const manifests = new Map<string, string>();
  for (const path of changed) {
    if (!site.recipe.resolvers.some((resolver) => resolver.manifests.includes(path))) continue;
    const declared = await declarationsIn(base, tree, path);
    if (declared.kind === "failed") return declared;
    if (declared.kind === "refused") return refusal(path, `It changes ${declared.what}.`);
    if (declared.kind === "changed") manifests.set(path, declared.text);
  }
  const newHost = await newHostStep(site, repository, tree, changed);
  if (newHost) return { kind: "failed", step: newHost };
  if (manifests.size === 0) return { kind: "unchanged" };
  const settings = changed.find(isRegistrySettings);
  if (settings) return refusal(settings, "It changes a package manager's settings along with the dependencies.");

  const resolvers = site.recipe.resolvers.filter((resolver) => resolver.manifests.some((path) => manifests.has(path)));
  const snapshot = holdSnapshot("resolved", [base.key, [...manifests]], site);
  const step = await inTurn(snapshot, signal, async () =>
    (await hasSnapshot(site.sandboxes, snapshot)) ? null : installAs(snapshot, base, manifests, resolvers, signal),
  );
  if (step) return { kind: "failed", step };
  const lockfiles = await inSandbox(site.sandboxes, { from: { snapshot }, network: false, signal }, (sandbox) =>
    keptLockfiles(base, sandbox, resolvers),
  );
  return { kind: "installed", tree: await repository.write(tree, lockfiles), snapshot };
}

async function declarationsIn(
  { site, repository }: Base,
  tree: string,
  path: string,
): Promise<Declarations | { kind: "failed"; step: FailedStep }> {
  const format = formatOf(path);
  const [before, after] = await Promise.all([repository.readFile(site.commit, path), repository.readFile(tree, path)]);
  if (!format || !before || !after) return { kind: "unchanged" };
  try {
    return format(new TextDecoder().decode(before), new TextDecoder().decode(after));
  } catch (error) {
    return { kind: "failed", step: { command: `read ${path}`, output: `${path} is malformed: ${messageOf(error)}` } };
  }
}

function refusal(path: string, reason: string): Installed {
  const output = `The change to ${path} was refused. ${reason} Only packages from the repository's own registry can be added: declare each by name and version.`;
  return { kind: "failed", step: { command: `read ${path}`, output } };
}

async function installAs(
  snapshot: string,
  base: Base,
  manifests: Map<string, string>,
  resolvers: DependencyResolver[],
  signal: AbortSignal,
): Promise<FailedStep | null> {
  const { sandboxes, sources, recipe, access, setupSeconds } = base.site;
  const routes = { ...access.routes, only: await trustedHosts(base.site, base.repository) };
  return inSandbox(sandboxes, { from: { snapshot: base.snapshot }, network: true, signal }, async (sandbox) => {
    for (const [path, text] of manifests) await sandbox.writeFile(path, Buffer.from(text));
    const run = await stepRunner(sandbox, {
      variables: [...recipe.variables, ...guards({ ...access.env, ...Object.fromEntries(recipe.variables) })],
      seconds: setupSeconds,
      access: { ...access, secrets: {}, routes },
    });
    const failed = await run(resolvers.flatMap(({ command }) => [...stepsBeforeResolving(command), command]));
    if (failed) return failed;
    for (const path of resolvers.flatMap(({ lockfiles }) => lockfiles)) await keepLockfile(sandbox, path);
    await settleSources(sandbox, sources);
    await sandbox.snapshot(snapshot);
    return null;
  });
}

/** Whatever the resolver's command says: no install script, no source build, and no host that a module's name picks. */
function guards(env: Record<string, string>): OrderedVariables {
  return [
    ["npm_config_ignore_scripts", "true"],
    ["YARN_ENABLE_SCRIPTS", "false"],
    ["PIP_ONLY_BINARY", ":all:"],
    ["GOPROXY", (env.GOPROXY ?? "https://proxy.golang.org").replace(/\bdirect$/, "off")],
  ];
}

/** Moves a lockfile out of the work tree, unless the repository ignores it. */
async function keepLockfile(sandbox: Sandbox, path: string): Promise<void> {
  const [file, kept] = [shellWord(`./${path}`), shellWord(`${sandbox.home}/${KEPT_LOCKFILES}/${path}`)];
  // Through git, which gives it the line endings that its attributes demand.
  const keep = `mkdir -p "$(dirname ${kept})"; git add ${file}; git cat-file blob :${file} >${kept}; rm ${file}`;
  await chore(sandbox, `if [ -f ${file} ] && ! git check-ignore -q ${file}; then ${keep}; fi`);
}

async function keptLockfiles(
  { site, repository }: Base,
  sandbox: Sandbox,
  resolvers: DependencyResolver[],
): Promise<Map<string, Uint8Array>> {
  const mirror = site.access.env.npm_config_registry ?? site.access.env.NPM_CONFIG_REGISTRY;
  const lockfiles = new Map<string, Uint8Array>();
  for (const path of resolvers.flatMap((resolver) => resolver.lockfiles)) {
    const content = await sandbox.readFile(`${sandbox.home}/${KEPT_LOCKFILES}/${path}`);
    if (!content) continue;
    const before = await repository.readFile(site.commit, path);
    lockfiles.set(path, mirror ? withoutMirror(content, before, mirror) : content);
  }
  return lockfiles;
}

/** npm and Yarn write down the mirror that served a package, which a repository's other users cannot reach. */
function withoutMirror(lockfile: Uint8Array, before: Uint8Array | null, mirror: string): Uint8Array {
  const address = mirror.replace(/\/*$/, "/");
  if (before && Buffer.from(before).includes(address)) return lockfile;
  return Buffer.from(Buffer.from(lockfile).toString("latin1").replaceAll(address, NPM_REGISTRY), "latin1");
}
