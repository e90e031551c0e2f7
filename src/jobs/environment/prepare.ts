import { randomUUID } from "node:crypto";
import { stringify } from "yaml";
import type { Config } from "../../core/config/schema.js";
import type { Environment } from "../../core/environment.js";
import { verbatim } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { Sandbox, Sandboxes } from "../../core/ports/sandbox.js";
import { readySandbox } from "./chores.js";
import { configuredStepError, stepRunner, withVariables } from "./commands.js";
import { ensureCommitSnapshot } from "./commit-snapshot.js";
import { resolveDependencies } from "./dependencies/resolve.js";
import { detectEnvironment } from "./detect/detect.js";
import { type Repair, type Site, setupOf } from "./installation.js";
import type { OperatorEnvironment } from "./operator.js";
import type { Receipt } from "./receipt.js";
import { makeRecipe, OPENHANDS_SETUP } from "./recipe.js";
import { evictSnapshots, shortKey } from "./snapshots.js";
import { findSources, namePaths, trackedFiles } from "./sources.js";
import { settleSources } from "./work-tree.js";

export interface PrepareOptions {
  /** The repository: `owner/name`, or a folder. */
  name: string;
  checkout: Checkout;
  settings: Config["environment"];
  sandboxes: Sandboxes;
  operator: OperatorEnvironment;
  repair?: Repair;
  /** Fire it when the run ends: until then, the run's snapshots are kept from eviction. */
  signal: AbortSignal;
}

const START_SECONDS = 300;
const BUILD_LEFT_OUT =
  "The detected build fails after this set-up, so it was left out. If tests need a build, set `environment.build`.";
const SOURCE_FILE = /\.([cm]?[jt]sx?|pyx?|go|rs|java|kt|rb|php|c|cc|cpp|h)$/;

export async function prepareEnvironment(options: PrepareOptions): Promise<Environment> {
  const { name, checkout, settings, sandboxes, operator, signal } = options;
  const plan = await detectEnvironment(checkout.repository, checkout.commit);
  const { sources, notes } = await findSources(checkout);
  const recipe = makeRecipe(
    { ...plan, image: operator.imageFor(plan.image) },
    settings,
    trackedFiles(sources).some(({ path }) => path === OPENHANDS_SETUP),
  );
  operator.checkImage(settings.image ?? plan.image, recipe.image);
  const access = operator.accessFor(name);
  const { repository, commit } = checkout;
  const site: Site = {
    repository: name,
    sandboxes,
    commit,
    sources,
    recipe,
    access,
    setupSeconds: operator.setupSeconds,
    signal,
  };
  const { name: snapshot, receipt, failedSetup } = await ensureCommitSnapshot(site, options.repair);
  await evictSnapshots(sandboxes, operator.snapshotBytes);

  const setup = setupOf(recipe, receipt.repaired);
  const repaired = receipt.repaired && settings.test !== null ? { setup: receipt.repaired.setup } : receipt.repaired;
  const otherBuild = receipt.buildFails ? [] : recipe.build;
  const build = recipe.buildIsDetected && setup.compile.length > 0 ? setup.compile : otherBuild;
  const environment: Environment = {
    // What is measured after a failed set-up says nothing about the next run.
    key: shortKey([snapshot, repaired, recipe.start, failedSetup && randomUUID()]),
    image: recipe.image,
    build,
    test: repaired?.test ?? recipe.test,
    format: recipe.format,
    checks: recipe.checks,
    failedSetup,
    notes: [
      ...recipe.notes,
      ...notes,
      ...setup.notes,
      ...(receipt.buildFails ? [BUILD_LEFT_OUT] : []),
      ...(build.length === 0 ? sourceReadNote(receipt, recipe.manifests) : []),
      ...(repaired ? [repairNote(repaired)] : []),
    ],
    open: (openSignal) => openSnapshot(site, snapshot, openSignal),
    async withDependencies(tree, resolveSignal) {
      const base = { site, repository, snapshot, key: environment.key };
      const resolution = await resolveDependencies(base, tree, resolveSignal);
      if (resolution.kind !== "installed") return resolution;
      await evictSnapshots(sandboxes, operator.snapshotBytes);
      const open: Environment["open"] = (openSignal) => openSnapshot(site, resolution.snapshot, openSignal);
      const key = shortKey(resolution.snapshot);
      return { kind: "resolved", tree: resolution.tree, environment: { ...environment, key, open } };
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
