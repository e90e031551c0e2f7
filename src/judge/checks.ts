import picomatch from "picomatch";
import { type Check, checkCommands, type Environment } from "../core/environment.js";
import type { CheckResult } from "../core/measurements.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Reproduction } from "../core/report.js";
import type { Baselines } from "./baseline.js";
import { type CommandRun, runCommand } from "./clean-room.js";
import type { Testbed } from "./testbed.js";

/** A check's run on some changed files. It is named by its command as the settings have it, `{files}` included. */
export interface CheckRun extends CommandRun {
  check: Check;
}

/** Runs those of an environment's checks that apply to these paths, all of which the sandbox has. */
export async function runChecks(
  { time }: Testbed,
  sandbox: Sandbox,
  checks: Check[],
  paths: string[],
): Promise<CheckRun[]> {
  const runs: CheckRun[] = [];
  for (const check of checks) {
    const [command] = checkCommands([check], paths);
    if (command === undefined) continue;
    const seconds = Math.max(1, Math.min(time.quickSeconds / 2, time.secondsLeft()));
    runs.push({ ...(await runCommand(sandbox, command, seconds)), command: check.command, check });
  }
  return runs;
}

/**
 * A check's run on the base's versions of these paths. Where they are all new, another file of the kind shows whether
 * the check works at all. Null when the base has nothing for it.
 */
export async function checkOnBase(
  { repository, base }: Testbed,
  baselines: Baselines,
  environment: Environment,
  check: Check,
  paths: string[],
): Promise<CommandRun | null> {
  const all = (await repository.listFiles(base)).map(({ path }) => path);
  const [onSame] = checkCommands(
    [check],
    all.filter((path) => paths.includes(path)),
  );
  const another = (): string[] =>
    [all.find((path) => picomatch.isMatch(path, check.files, { dot: true })) ?? ""].filter(Boolean);
  const command = onSame ?? checkCommands([check], another())[0];
  return command === undefined ? null : baselines.check(environment, command);
}

/** Holds checks' runs against the base, which is asked only about those that fail. */
export async function compareChecks(
  testbed: Testbed,
  baselines: Baselines,
  environment: Environment,
  { runs, paths, reproduction }: { runs: CheckRun[]; paths: string[]; reproduction: Reproduction | null },
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const run of runs) {
    const before =
      run.passed || run.timedOut ? null : await checkOnBase(testbed, baselines, environment, run.check, paths);
    results.push(checkResult(run, before, reproduction));
  }
  return results;
}

/** A build's or a check's result. `before` is its run on the base, if it needed one. */
export function checkResult(
  after: CommandRun,
  before: CommandRun | null,
  reproduction: Reproduction | null,
): CheckResult {
  const { command, passed, timedOut } = after;
  const output = passed ? "" : after.output;
  const passedBefore = before === null || before.timedOut ? null : before.passed;
  const blamesReproduction = Boolean(
    passedBefore &&
      reproduction?.failedChecks.includes(command) &&
      reproduction.files.some((file) => output.includes(file)),
  );
  return { command, before: passedBefore, after: timedOut ? null : passed, output, blamesReproduction };
}
