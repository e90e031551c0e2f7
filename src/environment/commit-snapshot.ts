import type { FailedStep } from "../core/environment.js";
import type { Sandbox, StartOptions } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { inSandbox } from "./chores.js";
import { configuredSetupError, stepRunner } from "./commands.js";
import { type InstallContext, install, type SnapshotNames } from "./installation.js";
import { readsTheSame } from "./reads.js";
import { type Receipt, readReceipt, writeReceipt } from "./receipt.js";
import { hasSnapshot, holdSnapshot, inTurn } from "./snapshots.js";
import { trackedFiles } from "./sources.js";
import { placeSources, settleSources } from "./work-tree.js";

/** Raised when a commit is checked out in another way, so that older snapshots are not taken for new ones. */
const FORMAT = 3;

/** A snapshot of the commit on top of its installation. */
export interface CommitSnapshot {
  name: string;
  receipt: Receipt;
  failedSetup: FailedStep | null;
}

export async function ensureCommitSnapshot(site: InstallContext): Promise<CommitSnapshot> {
  const { repository, sandboxes, commit, sources, recipe, signal } = site;
  const { setup, image, variables } = recipe;
  const manifests = new Set(recipe.manifests);
  const installKey = [
    [
      repository,
      sandboxes.kind,
      image,
      recipe.provision,
      setup.origin,
      setup.install,
      setup.custom,
      setup.unprivileged,
      variables,
    ],
    trackedFiles(sources).filter(({ path }) => manifests.has(path)),
    sources.slice(1).map((submodule) => [submodule.folder, submodule.commit]),
  ];
  const installation = holdBoth("install", installKey, site);
  const names = holdBoth(
    "commit",
    [
      FORMAT,
      installKey,
      commit,
      setup.compile,
      setup.refresh,
      recipe.warmUp,
      recipe.testVariables,
      recipe.buildIsDetected,
    ],
    site,
  );

  const cached = async (): Promise<CommitSnapshot | null> => {
    if (!(await hasSnapshot(sandboxes, names.whole))) return null;
    const receipt = await inSandbox(
      sandboxes,
      { from: { snapshot: names.whole }, network: false, signal },
      readReceipt,
    );
    return { name: names.whole, receipt, failedSetup: null };
  };
  return (
    (await cached()) ??
    inTurn(installation.whole, signal, async () => (await cached()) ?? make(site, installation, names))
  );
}

function holdBoth(role: "install" | "commit", key: unknown, site: InstallContext): SnapshotNames {
  return { whole: holdSnapshot(role, key, site), partial: holdSnapshot("partial", key, site) };
}

async function make(site: InstallContext, installation: SnapshotNames, names: SnapshotNames): Promise<CommitSnapshot> {
  const { setup, image } = site.recipe;
  if ([...site.recipe.provision, ...setup.install, ...setup.custom, ...setup.unprivileged].length === 0) {
    return onTopOf(site, { image }, (sandbox, receipt) => finish(site, sandbox, receipt, null, names));
  }
  if (await hasSnapshot(site.sandboxes, installation.whole)) {
    const reused = await onTopOf(site, { snapshot: installation.whole }, async (sandbox, receipt) => {
      return (await fits(site, sandbox, receipt)) ? finish(site, sandbox, receipt, null, names) : null;
    });
    if (reused) return reused;
  }
  const failed = await install(site, installation);
  const snapshot = failed ? installation.partial : installation.whole;
  return onTopOf(site, { snapshot }, (sandbox, receipt) => finish(site, sandbox, receipt, failed, names));
}

function onTopOf<T>(
  { sandboxes, sources, recipe, signal }: InstallContext,
  from: StartOptions["from"],
  work: (sandbox: Sandbox, receipt: Receipt) => Promise<T>,
): Promise<T> {
  // Configured build steps are part of set-up, and so were promised a network.
  return inSandbox(sandboxes, { from, network: recipe.setup.compile.length > 0, signal }, async (sandbox) => {
    await placeSources(sandbox, sources);
    return work(sandbox, await readReceipt(sandbox));
  });
}

/** Whether an installation made at another commit holds nothing stale, and nothing from a later commit. */
async function fits({ sources }: InstallContext, sandbox: Sandbox, { custom, built }: Receipt): Promise<boolean> {
  if (custom && !readsTheSame(sources, custom)) return false;
  if (!built || readsTheSame(sources, built)) return true;
  if (!built.renewed) return false;
  const earlier = await sandbox.run(`git merge-base --is-ancestor ${shellWord(built.commit)} HEAD`, {
    timeoutSeconds: 60,
  });
  return earlier.exitCode === 0;
}

async function finish(
  { sources, recipe, access, setupSeconds }: InstallContext,
  sandbox: Sandbox,
  { custom, unprovided, ms: installMs = 0 }: Receipt,
  failedInstall: FailedStep | null,
  names: SnapshotNames,
): Promise<CommitSnapshot> {
  const { setup, runtime } = recipe;
  const run = await stepRunner(sandbox, {
    variables: [...recipe.variables, ...recipe.testVariables],
    seconds: setupSeconds,
    access: setup.origin === "configured" && setup.compile.length > 0 ? { ...access, secrets: {} } : undefined,
  });
  const began = performance.now();
  // A repair's build steps ran with the rest of it.
  const failed = await run(setup.origin === "configured" ? setup.compile : setup.refresh);
  if (failed && setup.origin === "configured") throw configuredSetupError(failed);
  const buildOnTrial = setup.origin !== "detected" && setup.compile.length === 0 && recipe.buildIsDetected;
  const buildFails = buildOnTrial && (await run(recipe.build)) !== null;
  const lacksRuntime = runtime !== null && (await run([runtime.check])) !== null;
  await run(recipe.warmUp);
  const ms = installMs + performance.now() - began;
  // Tracked files are put back next, which would undo a build that rewrote them.
  const isBuilt =
    !failed && setup.origin === "detected" && setup.refresh.length > 0 && (await run(["git diff --quiet"])) === null;
  await settleSources(sandbox, sources);
  // `built` is left out, since it may name a later commit.
  const receipt = { custom, unprovided, buildFails, isBuilt, lacksRuntime, ms };
  await writeReceipt(sandbox, receipt);
  const failedSetup = failedInstall ?? failed;
  const name = failedSetup ? names.partial : names.whole;
  await sandbox.snapshot(name);
  return { name, receipt, failedSetup };
}
