import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Patch } from "../../core/report.js";
import type { RunContext } from "../context.js";
import { openPatched } from "../trees.js";

export interface CommandRun {
  command: string;
  passed: boolean;
  timedOut: boolean;
  output: string;
}

const STEP_SECONDS = 600;

export async function runEach(
  sandbox: Sandbox,
  commands: string[],
  timeoutSeconds = STEP_SECONDS,
): Promise<CommandRun[]> {
  const runs: CommandRun[] = [];
  for (const command of commands) {
    const { exitCode, output } = await sandbox.run(command, { timeoutSeconds, outputLimit: 4000 });
    runs.push({ command, passed: exitCode === 0, timedOut: exitCode === null, output });
  }
  return runs;
}

/**
 * Does the work on the base plus a patch, built afresh. An agent may have changed anything in its own sandbox, so
 * nothing that counts is measured there.
 */
export async function inCleanRoom<Result>(
  context: Pick<RunContext, "environment" | "signal">,
  patch: Patch,
  work: (sandbox: Sandbox, builds: CommandRun[]) => Promise<Result>,
): Promise<Result> {
  const sandbox = await openPatched(context, patch);
  try {
    return await work(sandbox, await runEach(sandbox, context.environment.build));
  } finally {
    await sandbox.close();
  }
}
