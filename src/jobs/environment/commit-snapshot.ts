import type { FailedStep } from "../../core/environment.js";
import type { StartOptions } from "../../core/ports/sandbox.js";
import { inSandbox } from "./chores.js";
import { configuredStepError, stepRunner } from "./commands.js";
import { install, type Receipt, type Repair, readReceipt, type Site, setupOf } from "./installation.js";
import { readsDigest } from "./reads.js";
import { hasSnapshot, holdSnapshot, inTurn } from "./snapshots.js";
import { trackedFiles } from "./sources.js";
import { placeSources, settleSources } from "./work-tree.js";

/** A snapshot of the commit on top of its installation. */
export interface CommitSnapshot {
  name: string;
  receipt: Receipt;
  failedSetup: FailedStep | null;
}

export async function ensureCommitSnapshot(
  repository: string,
  site: Site,
  repair: Repair | undefined,
): Promise<CommitSnapshot> {
  const { sandboxes, sources, recipe, signal } = site;
  const { setup, image, variables } = recipe;
  const manifests = new Set(recipe.manifests);
  const installKey = [
    [repository, sandboxes.kind, image, setup.install, setup.custom, variables],
    trackedFiles(sources).filter(({ path }) => manifests.has(path)),
    sources.slice(1).map(({ folder, commit }) => [folder, commit]),
  ];
  const commitKey = [installKey, sources[0]?.commit, setup.compile, setup.refresh];
  const installation = {
    whole: holdSnapshot("install", installKey, signal),
    partial: holdSnapshot("partial", installKey, signal),
  };
  // A later run never looks for a partial snapshot, so it tries set-up again.
  const names = {
    whole: holdSnapshot("commit", commitKey, signal),
    partial: holdSnapshot("partial", commitKey, signal),
  };

  const cached = async (): Promise<CommitSnapshot | null> => {
    const receipt = await receiptOf(site, names.whole);
    return receipt && { name: names.whole, receipt, failedSetup: null };
  };
  const build = async (): Promise<CommitSnapshot> => {
    if (setup.install.length + setup.custom.length === 0) return addCommit(site, { image }, null, names);
    const receipt = await receiptOf(site, installation.whole);
    const fits = receipt && receipt.seen === readsDigest(sources, receipt.reads);
    const failed = fits ? null : await install(site, installation, receipt?.repaired ?? null, repair);
    return addCommit(site, { snapshot: failed ? installation.partial : installation.whole }, failed, names);
  };
  return (await cached()) ?? inTurn(installation.whole, signal, async () => (await cached()) ?? build());
}

async function receiptOf({ sandboxes, signal }: Site, snapshot: string): Promise<Receipt | null> {
  if (!(await hasSnapshot(sandboxes, snapshot))) return null;
  return inSandbox(sandboxes, { from: { snapshot }, network: false, signal }, readReceipt);
}

function addCommit(
  { sandboxes, sources, recipe, access, setupSeconds, signal }: Site,
  from: StartOptions["from"],
  failedInstall: FailedStep | null,
  names: { whole: string; partial: string },
): Promise<CommitSnapshot> {
  // Configured build steps are part of set-up, and so were promised a network.
  const network = recipe.setup.compile.length > 0;
  return inSandbox(sandboxes, { from, network, signal }, async (sandbox) => {
    const receipt = await readReceipt(sandbox);
    const setup = setupOf(recipe, receipt.repaired);
    await placeSources(sandbox, sources);
    const run = await stepRunner(sandbox, {
      variables: recipe.variables,
      seconds: setupSeconds,
      ...(network ? { access: { ...access, secrets: {} } } : {}),
    });
    const failed = await run(network ? setup.compile : setup.refresh);
    if (failed && setup.origin === "configured") throw configuredStepError("setup", failed);
    await settleSources(sandbox, sources);
    const failedSetup = failedInstall ?? failed;
    const name = failedSetup ? names.partial : names.whole;
    await sandbox.snapshot(name);
    return { name, receipt, failedSetup };
  });
}
