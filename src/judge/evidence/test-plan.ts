import { type Check, checkCommands, type Environment } from "../../core/environment.js";
import { type Measurements, type ReproductionResult, ranInPart, type SuiteResult } from "../../core/measurements.js";
import type { Reproduction } from "../../core/report.js";
import type { TestRun } from "../../core/test-run.js";
import { endingOf, withStatus } from "../compare.js";
import type { TestedProject } from "../projects.js";
import { reproductionCases } from "../reproduction.js";

/** A command that the judge ran on the patch, and how to tell that another run went as that one did. */
export interface PlannedCommand {
  command: string;
  mostSeconds?: number;
  endsAlike(run: TestRun): boolean;
  /** Whether its tests went alike, though a later step, such as a threshold for coverage, may have failed the command. */
  testsAlike(run: TestRun): boolean;
}

export interface PlannedProject {
  environment: Environment;
  commands: PlannedCommand[];
  /** The linters and type checkers that pass with the patch. */
  checks: string[];
}

/** Whether a claim about all the tests can be made: each one that the patch could affect ran, to its end. */
export function ranAllTests({ suites, failedSetup }: Measurements): boolean {
  const isWhole = (suite: SuiteResult): boolean =>
    suite.kind === "named"
      ? !ranInPart(suite.scope) && !suite.failedBuild && suite.runs.every(({ after }) => after.finished)
      : suite.kind === "exit-status" && suite.after;
  return !failedSetup && suites.length > 0 && suites.every(isWhole);
}

/**
 * The judge's own commands again. The reproduction is first, as the quickest and the likeliest to fail. It is alone when
 * the existing tests ran only in part, since those are then too slow or too broken to repeat.
 */
export function planOf(
  projects: TestedProject[],
  measurements: Measurements,
  reproduction: Reproduction | null,
  changed: string[],
): PlannedProject[] {
  const own =
    reproduction && measurements.reproduction ? [ofReproduction(reproduction, measurements.reproduction)] : [];
  const suites = ranAllTests(measurements) ? measurements.suites : [];
  const passes = ({ command }: Check): boolean =>
    measurements.checks.some((check) => check.command === command && check.after === true);
  return projects
    .map(({ folder, after }, index) => ({
      environment: after,
      commands: [...(index === 0 ? own : []), ...suites.filter(({ project }) => project === folder).flatMap(ofSuite)],
      checks: checkCommands(after.checks.filter(passes), changed),
    }))
    .filter(({ commands }) => commands.length > 0);
}

function ofReproduction(reproduction: Reproduction, { cases }: ReproductionResult): PlannedCommand {
  const passing = (results: typeof cases): number => results.filter(({ after }) => after === "passed").length;
  const isAlike = (run: TestRun): boolean =>
    run.exitCode !== null && passing(reproductionCases(reproduction, run)) >= passing(cases);
  const { command, timeoutSeconds } = reproduction;
  return { command, mostSeconds: timeoutSeconds, endsAlike: isAlike, testsAlike: isAlike };
}

function ofSuite(suite: SuiteResult): PlannedCommand[] {
  if (suite.kind === "missing") return [];
  if (suite.kind === "exit-status") {
    const passes = ({ exitCode }: TestRun): boolean => exitCode === 0;
    return [{ command: suite.command, endsAlike: passes, testsAlike: passes }];
  }
  const { runs, counts, retired, renamed } = suite;
  const leastPassed = Math.max(1, runs.length === 1 ? counts.passed - retired.length - renamed.length : 1);
  return runs.map(({ command, after }) => {
    const failsAlike = (run: TestRun): boolean =>
      run.exitCode !== null && run.finished && endingOf(run).failures === after.failures;
    const testsAlike = (run: TestRun): boolean =>
      failsAlike(run) && (run.exitCode === 0 || withStatus(run, "passed").length >= leastPassed);
    return {
      command,
      testsAlike,
      endsAlike: (run) => testsAlike(run) && (run.exitCode === 0) === (after.exitCode === 0),
    };
  });
}
