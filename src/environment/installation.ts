import type { FailedStep } from "../core/environment.js";
import type { Sandbox, Sandboxes } from "../core/ports/sandbox.js";
import { secretSpellings } from "../core/secrets.js";
import { chore, inSandbox, listPaths } from "./chores.js";
import { configuredSetupError, stepRunner } from "./commands.js";
import type { SetupAccess } from "./operator.js";
import { type Watched, watchReads } from "./reads.js";
import { type PathsRead, type Receipt, writeReceipt } from "./receipt.js";
import type { Recipe } from "./recipe.js";
import { scrub } from "./secrets.js";
import type { Source } from "./sources.js";
import { placeSources, removeSources } from "./work-tree.js";

/** All that making one commit's environment draws on. */
export interface InstallContext {
  /** `owner/name`, or a folder. */
  repository: string;
  sandboxes: Sandboxes;
  commit: string;
  sources: Source[];
  recipe: Recipe;
  access: SetupAccess;
  setupSeconds: number;
  signal: AbortSignal;
}

/** Where to save set-up that worked, and set-up that failed. No run looks for a partial snapshot of another's. */
export interface SnapshotNames {
  whole: string;
  partial: string;
}

/** What installing alone leaves in a work tree. Anything else may have been built from the source. */
const INSTALLED =
  /(^|\/)(node_modules|\.yarn|\.husky|\.?venv|\.eggs|__pycache__|\.\w+_cache|[^/]*\.egg-info|_?version\.py|[^/]*[.-]lock(\.json|\.yaml)?)(\/|$)/;

/** Outputs that the compiler itself brings up to date whenever tests run. */
const COMPILER_CACHE = /(^|\/)(target|go-build)\/$/;

/**
 * Saves the installation as the snapshot `names.whole`. When a step that is not configured fails, it saves what did
 * install as `names.partial` and gives that step.
 */
export function install(site: InstallContext, names: SnapshotNames): Promise<FailedStep | null> {
  const { sandboxes, sources, recipe, signal } = site;
  const { setup, variables } = recipe;
  const withoutSecrets = { ...site.access, secrets: {} };
  const access = setup.origin === "repaired" ? withoutSecrets : site.access;
  return inSandbox(sandboxes, { from: { image: recipe.image }, network: true, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    const seconds = site.setupSeconds;
    const run = await stepRunner(sandbox, { variables, seconds, access });
    const watched = (work: () => Promise<FailedStep | null>): Promise<Watched<FailedStep | null>> =>
      watchReads(sandbox, sources, work);
    const forgetSecrets = (): Promise<void> =>
      scrub(sandbox, secretSpellings(Object.values(access.secrets)), sandboxes.kind === "docker");

    const began = performance.now();
    const unprovided = await run(recipe.provision);
    const detected = setup.install.length > 0 ? await watched(() => run(setup.install)) : null;
    const built = detected ? await describeBuilt(site, sandbox, detected.reading) : undefined;
    const written = setup.origin === "repaired" ? [...setup.custom, ...setup.compile] : setup.custom;
    async function runWritten(): Promise<FailedStep | null> {
      const failed = await run(written);
      if (failed || setup.unprivileged.length === 0) return failed;
      await forgetSecrets();
      return (await stepRunner(sandbox, { variables, seconds, access: withoutSecrets }))(setup.unprivileged);
    }
    const custom = written.length + setup.unprivileged.length > 0 ? await watched(runWritten) : null;
    const ms = performance.now() - began;
    const ownFailure = detected?.result ?? custom?.result ?? null;
    if (ownFailure && setup.origin === "configured") throw configuredSetupError(ownFailure);

    await removeSources(sandbox, sources);
    // Thousands of files that no offline run reads, and that a sandbox without images would copy at every start.
    if (!custom) await chore(sandbox, 'rm -rf "$HOME/.cache/pip" "$HOME/.cache/uv"');
    await forgetSecrets();
    // Tests may do without the packages, so that failure is only told.
    await writeReceipt(sandbox, { custom: custom?.reading, built, unprovided: unprovided?.output, ms });
    await sandbox.snapshot(ownFailure ? names.partial : names.whole);
    return ownFailure;
  });
}

async function describeBuilt(
  { commit, recipe }: InstallContext,
  sandbox: Sandbox,
  reading: PathsRead,
): Promise<Receipt["built"]> {
  const leftovers = await listPaths(
    sandbox,
    `git ls-files -z --others --directory --no-empty-directory
    if [ -d "$HOME/.cache/go-build" ]; then printf 'go-build/\\0'; fi`,
  );
  const outputs = leftovers.filter((path) => !INSTALLED.test(path));
  if (outputs.length === 0) return undefined;
  const renewed = recipe.setup.refresh.length > 0 || outputs.every((path) => COMPILER_CACHE.test(path));
  return { ...reading, commit, renewed };
}
