import type { Environment } from "../core/environment.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Patch } from "../core/report.js";
import type { Testbed } from "./testbed.js";
import { openPatched } from "./trees.js";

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

export async function runBuild(sandbox: Sandbox, { build }: Pick<Environment, "build">): Promise<CommandRun[]> {
  const runs: CommandRun[] = [];
  for (const command of build) runs.push(await runCommand(sandbox, command, BUILD_SECONDS));
  return runs;
}

/**
 * Does the work on the base plus a patch, built afresh. An agent may have changed anything in its own sandbox, so
 * nothing that counts is measured there.
 */
export async function inCleanRoom<Result>(
  context: Pick<Testbed, "environment" | "signal">,
  patch: Patch,
  work: (sandbox: Sandbox, builds: CommandRun[]) => Promise<Result>,
): Promise<Result> {
  const sandbox = await openPatched(context, patch);
  try {
    return await work(sandbox, await runBuild(sandbox, context.environment));
  } finally {
    await sandbox.close();
  }
}
