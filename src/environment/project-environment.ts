import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { BuildReuse, Environment, FailedStep } from "../core/environment.js";
import { code } from "../core/markdown/safe.js";
import type { Repository } from "../core/ports/repository.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { OFFLINE_VARIABLES } from "../ecosystems/packages.js";
import { readySandbox } from "./chores.js";
import { StartFailure, stepRunner, withVariables } from "./commands.js";
import { ensureCommitSnapshot } from "./commit-snapshot.js";
import { resolveDependencies } from "./dependencies/resolve.js";
import type { InstallContext } from "./installation.js";
import type { Receipt } from "./receipt.js";
import { type Recipe, setupCommands } from "./recipe.js";
import { evictSnapshots, shortKey } from "./snapshots.js";
import { namePaths } from "./sources.js";
import { settleSources } from "./work-tree.js";

/** One project's environment, which knows of no other. */
export interface ProjectEnvironment extends Omit<Environment, "projects" | "projectsFor" | "withDependencies"> {
  /** A sandbox in which no service is started. */
  openIdle(signal: AbortSignal): Promise<Sandbox>;
  /** Null when the tree declares what the commit does. */
  resolve(tree: string, signal: AbortSignal): Promise<ResolvedProject | { failed: FailedStep } | null>;
}

interface ResolvedProject {
  tree: string;
  environment: ProjectEnvironment;
}

export interface SetUpOptions {
  repository: Repository;
  /** Tells apart projects that share a snapshot. */
  label: string;
  snapshotBytes: number;
}

const START_SECONDS = 300;
const BUILD_LEFT_OUT =
  "The detected build fails after this set-up, so it was left out. If tests need a build, set `environment.build`.";
/** A step that writes to the temporary folder, changes git's state or leaves a process running. */
const LEAVES_MORE = /TMPDIR|\/tmp\b|\bgit |(?<![&>])&(?![&>])/;
const SOURCE_FILE = /\.([cm]?[jt]sx?|pyx?|go|rs|java|kt|rb|php|c|cc|cpp|h)$/;
const HOLDS_VERSION = /(^|\/)_*(init|version|about)_*\.py$/;

export async function setUpProject(site: InstallContext, options: SetUpOptions): Promise<ProjectEnvironment> {
  const { sandboxes, recipe } = site;
  const { repository, label, snapshotBytes } = options;
  const { name: snapshot, receipt, failedSetup } = await ensureCommitSnapshot(site);
  await evictSnapshots(sandboxes, snapshotBytes);

  const setup = recipe.setup;
  const otherBuild = receipt.buildFails ? [] : recipe.build;
  const build = recipe.buildIsDetected && setup.compile.length > 0 ? setup.compile : otherBuild;
  const environment: ProjectEnvironment = {
    // What is measured after a failed set-up says nothing about the next run.
    key: shortKey([snapshot, label, recipe.start, failedSetup && randomUUID()]),
    image: recipe.image,
    setup: setupCommands(setup),
    setupMs: receipt.ms,
    build,
    buildReuse: reuseOf(build, site, receipt),
    test: recipe.test,
    format: recipe.format,
    checks: recipe.checks,
    failedSetup,
    notes: [
      ...recipe.notes,
      ...setup.notes,
      ...(receipt.buildFails ? [BUILD_LEFT_OUT] : []),
      ...(build.length === 0 ? sourceReadNote(receipt, recipe.manifests) : []),
      ...provisionNotes(receipt, recipe),
    ],
    open: (signal) => openSnapshot(site, snapshot, signal),
    openIdle: (signal) => openSnapshot({ ...site, recipe: { ...recipe, start: [] } }, snapshot, signal),
    async resolve(tree, signal) {
      const resolution = await resolveDependencies({ site, repository, snapshot, key: environment.key }, tree, signal);
      if (resolution.kind !== "installed") return resolution.kind === "failed" ? { failed: resolution.step } : null;
      await evictSnapshots(sandboxes, snapshotBytes);
      const open: Environment["open"] = (openSignal) => openSnapshot(site, resolution.snapshot, openSignal);
      // New packages may change what any step makes.
      const buildReuse = reuseOf(build, site, { ...receipt, isBuilt: false });
      const key = shortKey(resolution.snapshot);
      return { tree: resolution.tree, environment: { ...environment, key, buildReuse, open } };
    },
  };
  return environment;
}

function reuseOf(build: string[], { recipe, sandboxes }: InstallContext, { isBuilt }: Receipt): BuildReuse | undefined {
  if (recipe.start.length > 0 || build.some((step) => LEAVES_MORE.test(step))) return undefined;
  const isPrebuilt = isBuilt && isDeepStrictEqual(build, recipe.setup.refresh);
  return { unaffectedBy: isPrebuilt ? recipe.unaffectedBy : {}, isPortable: sandboxes.kind !== "none" };
}

function openSnapshot(
  { sandboxes, sources, recipe }: InstallContext,
  snapshot: string,
  signal: AbortSignal,
): Promise<Sandbox> {
  const variables = [...OFFLINE_VARIABLES, ...recipe.variables, ...recipe.testVariables];
  return readySandbox(sandboxes, { from: { snapshot }, network: false, signal }, async (sandbox) => {
    if (recipe.start.length > 0) {
      const run = await stepRunner(sandbox, { variables, seconds: START_SECONDS });
      const failed = await run(recipe.start);
      if (failed) throw new StartFailure(failed);
      await settleSources(sandbox, sources);
    }
    return withVariables(sandbox, variables);
  });
}

function provisionNotes({ lacksRuntime, unprovided }: Receipt, { runtime, packages }: Recipe): string[] {
  const reason = unprovided?.split("\n").find((line) => /^E: |not found/.test(line));
  return [
    lacksRuntime &&
      `The project asks for ${runtime?.name}, which could not be installed, so the version on Fix-Me's machine was used. Whoever operates Fix-Me can install micromamba, or use Docker.`,
    unprovided !== undefined &&
      `System packages could not be installed${reason ? ` (${code(reason)})` : ""}: ${namePaths(packages)}. If tests need them, set \`environment.image\` to one that has them.`,
  ].filter((note) => typeof note === "string");
}

/** Set-up never runs on a patch, so what it made from the source would hide the patch from the tests. */
function sourceReadNote({ custom }: Receipt, manifests: string[]): string[] {
  const read = (custom?.paths ?? []).filter((path) => SOURCE_FILE.test(path) && !manifests.includes(path));
  // An editable install reads the package's version, and copies nothing.
  if (read.every((path) => HOLDS_VERSION.test(path))) return [];
  return [
    `Set-up read source files: ${namePaths(read)}. If it builds or copies them, move that step to \`environment.build\`, or tests will not see a patch to them.`,
  ];
}
