import { z } from "zod";
import type { FailedStep } from "../../core/environment.js";
import type { Sandbox, Sandboxes } from "../../core/ports/sandbox.js";
import { inSandbox, readySandbox } from "./chores.js";
import { configuredStepError, stepRunner, withVariables } from "./commands.js";
import type { SetupAccess } from "./operator.js";
import { readsDigest, watchReads } from "./reads.js";
import { type Recipe, type Setup, writtenSetup } from "./recipe.js";
import { scrub, secretSpellings } from "./secrets.js";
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
  sandboxes: Sandboxes;
  sources: Source[];
  recipe: Recipe;
  access: SetupAccess;
  setupSeconds: number;
  signal: AbortSignal;
}

const receiptSchema = z.object({
  repaired: z.object({ setup: z.array(z.string()), test: z.string().optional() }).nullable(),
  /** What custom commands read, and a digest of what they saw there. */
  reads: z.array(z.string()),
  seen: z.string(),
});

/** How an installation came about. It is kept inside the snapshot, so that the two are evicted together. */
export type Receipt = z.infer<typeof receiptSchema>;

const RECEIPT = ".fix-me-receipt.json";
const REPAIR_ROUNDS = 2;

export async function readReceipt(sandbox: Sandbox): Promise<Receipt> {
  const bytes = await sandbox.readFile(`${sandbox.home}/${RECEIPT}`);
  return bytes
    ? receiptSchema.parse(JSON.parse(new TextDecoder().decode(bytes)))
    : { repaired: null, reads: [], seen: "" };
}

export function setupOf(recipe: Recipe, repaired: Receipt["repaired"]): Setup {
  return repaired ? writtenSetup("repaired", repaired.setup) : recipe.setup;
}

/**
 * Saves the installation as the snapshot `names.whole`. When detected set-up fails and cannot be repaired, it saves
 * what did install as `names.partial` and gives the step that failed.
 */
export async function install(
  site: Site,
  names: { whole: string; partial: string },
  remembered: Receipt["repaired"],
  repair: Repair | undefined,
): Promise<FailedStep | null> {
  if (remembered && !(await attempt(site, remembered, names))) return null;
  const detectedFailure = await attempt(site, null, names);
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

function attempt(
  site: Site,
  repaired: Receipt["repaired"],
  names: { whole: string; partial: string },
): Promise<FailedStep | null> {
  const { sandboxes, sources, recipe, signal } = site;
  const setup = setupOf(recipe, repaired);
  const access = repaired ? { ...site.access, secrets: {} } : site.access;
  return inSandbox(sandboxes, { from: { image: recipe.image }, network: true, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    const run = await stepRunner(sandbox, { variables: recipe.variables, seconds: site.setupSeconds, access });
    let failed: FailedStep | null = null;
    // One language's failure should not cost a repository the packages of its others.
    for (const command of setup.install) {
      const failure = await run([command]);
      failed ??= failure;
    }
    let reads: string[] = [];
    if (repaired || setup.custom.length > 0) {
      const listReads = await watchReads(sandbox, sources);
      // A repair is only remembered once all of it has been seen to work.
      const failure = await run(repaired ? [...setup.custom, ...setup.compile] : setup.custom);
      failed ??= failure;
      reads = await listReads();
    }
    if (failed && setup.origin === "configured") throw configuredStepError("setup", failed);
    if (failed && setup.origin === "repaired") return failed;

    await removeSources(sandbox, sources);
    await scrub(sandbox, secretSpellings(access.secrets), sandboxes.kind === "docker");
    const receipt: Receipt = { repaired, reads, seen: readsDigest(sources, reads) };
    await sandbox.writeFile(`${sandbox.home}/${RECEIPT}`, Buffer.from(JSON.stringify(receipt)));
    await sandbox.snapshot(failed ? names.partial : names.whole);
    return failed;
  });
}

function openPlain({ sandboxes, sources, recipe, signal }: Site): Promise<Sandbox> {
  return readySandbox(sandboxes, { from: { image: recipe.image }, network: false, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    return withVariables(sandbox, recipe.variables);
  });
}
