import type { FailedStep } from "../core/environment.js";
import type { Sandbox, Sandboxes } from "../core/ports/sandbox.js";
import { secretSpellings } from "../core/secrets.js";
import { chore, inSandbox, listPaths, readySandbox } from "./chores.js";
import { configuredStepError, stepRunner, withVariables } from "./commands.js";
import type { SetupAccess } from "./operator.js";
import { type Watched, watchReads } from "./reads.js";
import { type Reading, type Receipt, writeReceipt } from "./receipt.js";
import { type Recipe, type Setup, writtenSetup } from "./recipe.js";
import { scrub } from "./secrets.js";
import type { Source } from "./sources.js";
import { placeSources, removeSources } from "./work-tree.js";

/** Proposes other set-up commands after detected ones failed, or null to give up. */
export type Repair = (request: {
  failed: FailedStep;
  setup: string[];
  test: string | null;
  /** 1 or 2. */
  round: number;
  /** The plain checkout, without network. The caller closes it. */
  open(): Promise<Sandbox>;
}) => Promise<{ setup: string[]; test?: string } | null>;

/** All that making one commit's environment draws on. */
export interface Site {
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

const REPAIR_ROUNDS = 2;
/** What installing alone leaves in a work tree. Anything else may have been built from the source. */
const INSTALLED =
  /(^|\/)(node_modules|\.yarn|\.husky|\.?venv|\.eggs|__pycache__|\.\w+_cache|[^/]*\.egg-info|_?version\.py|[^/]*[.-]lock(\.json|\.yaml)?)(\/|$)/;

/** Outputs that the compiler itself brings up to date whenever tests run. */
const COMPILER_CACHE = /(^|\/)(target|go-build)\/$/;

export function setupOf(recipe: Recipe, repaired: Receipt["repaired"]): Setup {
  return repaired ? writtenSetup("repaired", repaired.setup) : recipe.setup;
}

/**
 * Saves the installation as the snapshot `names.whole`. When detected set-up fails and cannot be repaired, it saves
 * what did install as `names.partial` and gives the step that failed.
 */
export async function install(
  site: Site,
  names: SnapshotNames,
  remembered: Receipt["repaired"],
  repair: Repair | undefined,
): Promise<FailedStep | null> {
  if (remembered && !(await attempt(site, remembered, names))) return null;
  const detectedFailure = await attempt(site, undefined, names);
  if (!detectedFailure) return null;

  let failed = detectedFailure;
  let setup = [...site.recipe.setup.install, ...site.recipe.setup.custom];
  let test = site.recipe.test;
  for (let round = 1; repair && round <= REPAIR_ROUNDS; round++) {
    const proposal = await repair({ failed, setup, test, round, open: () => openPlain(site) });
    if (!proposal) break;
    setup = proposal.setup;
    test = proposal.test ?? test;
    const failure = await attempt(site, { setup, ...(test && test !== site.recipe.test ? { test } : {}) }, names);
    if (!failure) return null;
    failed = failure;
  }
  return detectedFailure;
}

function attempt(site: Site, repaired: Receipt["repaired"], names: SnapshotNames): Promise<FailedStep | null> {
  const { sandboxes, sources, recipe, signal } = site;
  const setup = setupOf(recipe, repaired);
  const access = repaired ? { ...site.access, secrets: {} } : site.access;
  return inSandbox(sandboxes, { from: { image: recipe.image }, network: true, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    const run = await stepRunner(sandbox, { variables: recipe.variables, seconds: site.setupSeconds, access });
    const watched = (commands: string[]): Promise<Watched<FailedStep | null>> =>
      watchReads(sandbox, sources, () => run(commands));

    const detected = setup.install.length > 0 ? await watched(setup.install) : null;
    const built = detected ? await describeBuilt(site, sandbox, detected.reading) : undefined;
    // A repair is remembered only once all of it has been seen to work.
    const written = repaired ? [...setup.custom, ...setup.compile] : setup.custom;
    const custom = written.length > 0 ? await watched(written) : null;
    const failed = detected?.result ?? custom?.result ?? null;
    if (failed && setup.origin === "configured") throw configuredStepError("setup", failed);
    if (failed && setup.origin === "repaired") return failed;

    await removeSources(sandbox, sources);
    // Thousands of files that no offline run reads, and that a sandbox without images would copy at every start.
    if (!custom) await chore(sandbox, 'rm -rf "$HOME/.cache/pip" "$HOME/.cache/uv"');
    await scrub(sandbox, secretSpellings(Object.values(access.secrets)), sandboxes.kind === "docker");
    await writeReceipt(sandbox, { repaired, custom: custom?.reading, built });
    await sandbox.snapshot(failed ? names.partial : names.whole);
    return failed;
  });
}

async function describeBuilt({ commit, recipe }: Site, sandbox: Sandbox, reading: Reading): Promise<Receipt["built"]> {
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

function openPlain({ sandboxes, sources, recipe, signal }: Site): Promise<Sandbox> {
  return readySandbox(sandboxes, { from: { image: recipe.image }, network: false, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    return withVariables(sandbox, recipe.variables);
  });
}
