import { LRUCache } from "lru-cache";
import { type Environment, isConfinedTo } from "../core/environment.js";
import { jsonKey } from "../core/hash.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Patch } from "../core/report.js";
import { inTurn } from "../environment/snapshots.js";
import { markBuildStart, restoreOutputs, saveOutputs } from "./built-files.js";
import type { Testbed } from "./testbed.js";
import { openPatched } from "./trees.js";
import { entries, printedBy } from "./work-tree.js";

export interface CommandRun {
  command: string;
  passed: boolean;
  timedOut: boolean;
  output: string;
}

const BUILD_SECONDS = 600;

export async function runCommand(sandbox: Sandbox, command: string, timeoutSeconds: number): Promise<CommandRun> {
  const { exitCode, output } = await sandbox.run(command, { timeoutSeconds, outputLimit: 4000 });
  return { command, passed: exitCode === 0, timedOut: exitCode === null, output };
}

/** Builds of the trees that are being judged. Without `outputs`, one failed or was too large, and each sandbox builds. */
const built = new LRUCache<string, { runs: CommandRun[]; outputs: Uint8Array | null }>({
  maxSize: 96 * 2 ** 20,
  sizeCalculation: ({ outputs }) => 2 ** 14 + (outputs?.length ?? 0),
  ttl: 30 * 60_000,
  ttlAutopurge: true,
});

/** Runs each step, but for those that are `spared`, which count as passed. */
export async function runBuild(
  sandbox: Sandbox,
  { build }: Pick<Environment, "build">,
  spared: string[] = [],
): Promise<CommandRun[]> {
  const runs: CommandRun[] = [];
  for (const command of build) {
    const unrun = { command, passed: true, timedOut: false, output: "" };
    runs.push(spared.includes(command) ? unrun : await runCommand(sandbox, command, BUILD_SECONDS));
  }
  return runs;
}

/**
 * Builds the patched tree in a clean sandbox. Only the first sandbox of a tree runs the build, and only those steps that
 * the patch can affect. Later ones are given the files that it wrote.
 */
async function ensureBuilt(
  { environment, signal }: Pick<Testbed, "environment" | "signal">,
  sandbox: Sandbox,
  patch: Patch,
): Promise<CommandRun[]> {
  const build = async (): Promise<CommandRun[]> =>
    runBuild(sandbox, environment, await unaffectedSteps(sandbox, environment, patch));
  if (environment.build.length === 0 || !environment.buildReuse?.isPortable) return build();

  const key = jsonKey([environment.key, environment.build, patch]);
  const first = await inTurn(key, signal, async () => {
    if (built.has(key)) return null;
    await markBuildStart(sandbox);
    const runs = await build();
    built.set(key, { runs, outputs: runs.every(({ passed }) => passed) ? await saveOutputs(sandbox) : null });
    return runs;
  });
  if (first) return first;
  const earlier = built.get(key);
  return earlier?.outputs && (await restoreOutputs(sandbox, earlier.outputs)) ? earlier.runs : build();
}

async function unaffectedSteps(sandbox: Sandbox, { buildReuse }: Environment, patch: Patch): Promise<string[]> {
  const steps = Object.entries(buildReuse?.unaffectedBy ?? {}).filter(([, folders]) => folders.length > 0);
  if (steps.length === 0 || !patch) return [];
  await sandbox.writeFile(`${sandbox.tmp}/fix-me.built.patch`, Buffer.from(patch, "base64"));
  // In reverse, it names where a renamed file came from.
  const script = 'for way in "" --reverse; do git apply $way --numstat -z "$TMPDIR/fix-me.built.patch"; done';
  const changed = entries(await printedBy(sandbox, script)).map((line) => line.replace(/^\S+\t\S+\t/, ""));
  return steps.flatMap(([command, folders]) => (isConfinedTo(folders, changed) ? command : []));
}

/**
 * Does the work on the base plus a patch, built. An agent may have changed anything in its own sandbox, so
 * nothing that counts is measured there.
 */
export async function inCleanRoom<Result>(
  context: Pick<Testbed, "environment" | "signal">,
  patch: Patch,
  work: (sandbox: Sandbox, builds: CommandRun[]) => Promise<Result>,
): Promise<Result> {
  const sandbox = await openPatched(context, patch);
  try {
    return await work(sandbox, await ensureBuilt(context, sandbox, patch));
  } finally {
    await sandbox.close();
  }
}
