import { randomUUID } from "node:crypto";
import { stringify } from "yaml";
import type { Environment, FailedStep } from "../core/environment.js";
import { verbatim } from "../core/markdown/safe.js";
import type { Repository } from "../core/ports/repository.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { readySandbox } from "./chores.js";
import { configuredStepError, stepRunner, withVariables } from "./commands.js";
import { ensureCommitSnapshot } from "./commit-snapshot.js";
import { resolveDependencies } from "./dependencies/resolve.js";
import { type Repair, type Site, setupOf } from "./installation.js";
import type { Receipt } from "./receipt.js";
import { evictSnapshots, shortKey } from "./snapshots.js";
import { namePaths } from "./sources.js";
import { settleSources } from "./work-tree.js";

/** One project's environment, which knows of no other. */
export interface ProjectEnvironment extends Omit<Environment, "projects" | "projectsFor" | "withDependencies"> {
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
  /** A repair may then not replace it. */
  testIsConfigured: boolean;
  repair?: Repair;
}

const START_SECONDS = 300;
const BUILD_LEFT_OUT =
  "The detected build fails after this set-up, so it was left out. If tests need a build, set `environment.build`.";
const SOURCE_FILE = /\.([cm]?[jt]sx?|pyx?|go|rs|java|kt|rb|php|c|cc|cpp|h)$/;

export async function setUpProject(site: Site, options: SetUpOptions): Promise<ProjectEnvironment> {
  const { sandboxes, recipe } = site;
  const { repository, label, snapshotBytes } = options;
  const { name: snapshot, receipt, failedSetup } = await ensureCommitSnapshot(site, options.repair);
  await evictSnapshots(sandboxes, snapshotBytes);

  const setup = setupOf(recipe, receipt.repaired);
  const repaired = receipt.repaired && options.testIsConfigured ? { setup: receipt.repaired.setup } : receipt.repaired;
  const otherBuild = receipt.buildFails ? [] : recipe.build;
  const build = recipe.buildIsDetected && setup.compile.length > 0 ? setup.compile : otherBuild;
  const environment: ProjectEnvironment = {
    // What is measured after a failed set-up says nothing about the next run.
    key: shortKey([snapshot, label, repaired, recipe.start, failedSetup && randomUUID()]),
    image: recipe.image,
    setup: [...recipe.setup.install, ...recipe.setup.custom, ...recipe.setup.compile],
    build,
    test: repaired?.test ?? recipe.test,
    format: recipe.format,
    checks: recipe.checks,
    failedSetup,
    notes: [
      ...recipe.notes,
      ...setup.notes,
      ...(receipt.buildFails ? [BUILD_LEFT_OUT] : []),
      ...(build.length === 0 ? sourceReadNote(receipt, recipe.manifests) : []),
      ...(repaired ? [repairNote(repaired)] : []),
    ],
    open: (signal) => openSnapshot(site, snapshot, signal),
    async resolve(tree, signal) {
      const resolution = await resolveDependencies({ site, repository, snapshot, key: environment.key }, tree, signal);
      if (resolution.kind !== "installed") return resolution.kind === "failed" ? { failed: resolution.step } : null;
      await evictSnapshots(sandboxes, snapshotBytes);
      const open: Environment["open"] = (openSignal) => openSnapshot(site, resolution.snapshot, openSignal);
      return { tree: resolution.tree, environment: { ...environment, key: shortKey(resolution.snapshot), open } };
    },
  };
  return environment;
}

function openSnapshot({ sandboxes, sources, recipe }: Site, snapshot: string, signal: AbortSignal): Promise<Sandbox> {
  return readySandbox(sandboxes, { from: { snapshot }, network: false, signal }, async (sandbox) => {
    if (recipe.start.length > 0) {
      const run = await stepRunner(sandbox, { variables: recipe.variables, seconds: START_SECONDS });
      const failed = await run(recipe.start);
      if (failed) throw configuredStepError("start", failed);
      await settleSources(sandbox, sources);
    }
    return withVariables(sandbox, recipe.variables);
  });
}

function repairNote(repaired: NonNullable<Receipt["repaired"]>): string {
  const snippet = stringify({ environment: repaired }, { lineWidth: 0 });
  return `Detected set-up failed, and a model repaired it. To keep the repair, review this and add it to \`.github/fix-me.yml\`:\n\n${verbatim(snippet, "yaml")}`;
}

/** Set-up never runs on a patch, so what it made from the source would hide the patch from the tests. */
function sourceReadNote({ custom }: Receipt, manifests: string[]): string[] {
  const read = (custom?.paths ?? []).filter((path) => SOURCE_FILE.test(path) && !manifests.includes(path));
  if (read.length === 0) return [];
  return [
    `Set-up read source files: ${namePaths(read)}. If it builds or copies them, move that step to \`environment.build\`, or tests will not see a patch to them.`,
  ];
}
