import type { FailedStep } from "./environment.js";
import type { FileChange } from "./ports/repository.js";

export interface CaseResult {
  id: string;
  file: string | null;
  before: "failed" | "passed" | "could not run";
  after: "passed" | "failed" | "skipped" | "did not run";
  message?: string;
  /** It only holds other tests. */
  isGroup?: true;
}

/** How one run of a test command ended, apart from what each test did. */
export interface RunEnding {
  /** Null when it was stopped at its time limit. */
  exitCode: number | null;
  /** False when a runner died or stopped before it had run all its tests. */
  finished: boolean;
  /** Tests that were reported as failing, and files that could not load. */
  failures: number;
  /** Empty when it ended well. */
  output: string;
}

/** One command's run with the patch, and the run on the base that it was compared with, if it needed one. */
export interface ComparedRun {
  command: string;
  before: RunEnding | null;
  after: RunEnding;
}

/** Whether the command passed on the base, and does not with the patch. */
export function turnedRed({ before, after }: ComparedRun): boolean {
  return before?.exitCode === 0 && after.exitCode !== 0;
}

/** What became of the existing tests. */
export interface Comparison {
  runs: ComparedRun[];
  /** On the base. Where the base did not have to run, a test that passes with the patch counts as passed. */
  counts: { passed: number; failed: number; unloadableFiles: number };
  /** Tests that passed before and now fail, and new ones that fail. */
  regressions: CaseResult[];
  /** Tests that passed before, and now skip or do not report. */
  vanished: CaseResult[];
  /** Tests that no longer report, where as many new ones of their file pass: generated names change with their data. */
  renamed: CaseResult[];
  flaky: string[];
}

/** How much of a suite ran with the patch, in test files. */
export interface Scope {
  /** True when the suite's own command ran to its end, and so left nothing out. */
  whole: boolean;
  ran: number;
  /** Those that the patch could affect. */
  affected: number;
  total: number;
}

interface OfProject {
  /** The project's folder, from the repository's root. */
  project: string;
}

export interface NamedSuiteResult extends Comparison, OfProject {
  kind: "named";
  command: string;
  scope: Scope;
  /** False for a slow suite, whose base runs only where a test fails, skips or vanishes with the patch. */
  baseRanWhole: boolean;
  /** The base's build failed, so its tests show nothing. */
  failedBuild: FailedStep | null;
  /** Tests that fail with the patch, and that there was no time to try on the base. */
  unsettled: string[];
  /** Tests that the patch removes or skips, though their old versions pass with it. */
  retired: string[];
}

export type SuiteResult =
  | NamedSuiteResult
  | ({
      kind: "exit-status";
      command: string;
      before: boolean;
      after: boolean;
      output: string;
      why?: string;
    } & OfProject)
  | ({ kind: "missing"; reason: string; output: string } & OfProject);

/** A build, a linter or a type checker. */
export interface CheckResult {
  command: string;
  /** Null when it was not run on the base, since only a failure with the patch calls for that, or was too slow. */
  before: boolean | null;
  /** Null when it is too slow for the budget. */
  after: boolean | null;
  output: string;
  /** It objects to the frozen test, which the fixer could not change. */
  blamesReproduction: boolean;
}

export interface TestChange extends FileChange {
  by: "reporter" | "fixer";
}

export interface ReproductionResult {
  command: string;
  /** False when the command gives only an exit status. */
  byName: boolean;
  cases: CaseResult[];
}

/** What became of old tests, by id. */
export interface OldTests {
  /** The reporter changed them so that they fail on the base, and they pass with the patch. */
  rewritten: string[];
  /** The reporter changed them, and they were not seen failing on the base. */
  loosened: string[];
  /** The reporter removed them, or made them skip. */
  removed: string[];
  /** Generated cases that went with a change to the source, with none in their place. */
  dropped: string[];
  /** They were marked as expected to fail. They pass with the patch, which takes the mark off. */
  unmarked: string[];
  /** There was no time to run the tests as they were. */
  untried: boolean;
}

/** What the app saw when it ran one tree. */
export interface Measurements {
  reproduction: ReproductionResult | null;
  /** One for each project that the patch could affect. */
  suites: SuiteResult[];
  checks: CheckResult[];
  /** Changes to existing tests, snapshots and runner settings. Tests that were only added are not among them. */
  testChanges: TestChange[];
  /** Tests that pass only in their changed versions, or with the changed settings. */
  needChangedTests: string[];
  /** Absent when the patch had failed already. */
  oldTests?: OldTests;
  /** Files of the patch, and existing tests, that building or testing altered. */
  altered: string[];
  failedSetup: FailedStep | null;
}

export function namedSuites({ suites }: Pick<Measurements, "suites">): NamedSuiteResult[] {
  return suites.filter((suite) => suite.kind === "named");
}

/** The reproduction's cases that did not pass on the base. */
export function targetsOf({ reproduction }: Pick<Measurements, "reproduction">): CaseResult[] {
  return withoutGroups(reproduction?.cases ?? []).filter(({ before }) => before !== "passed");
}

/** Leaves out each group for which a test inside it, with the same results, can speak. */
export function withoutGroups(cases: CaseResult[]): CaseResult[] {
  const speaksFor = (group: CaseResult, { id, before, after }: CaseResult): boolean =>
    before === group.before && after === group.after && ["/", " > "].some((mark) => id.startsWith(group.id + mark));
  return cases.filter((each) => !each.isGroup || !cases.some((inner) => speaksFor(each, inner)));
}

/** The existing tests of all projects, added up. */
export function totalsOf(measurements: Pick<Measurements, "suites">): Scope & { passed: number; broken: CaseResult[] } {
  const suites = namedSuites(measurements);
  const sum = (of: (suite: NamedSuiteResult) => number): number => suites.reduce((all, suite) => all + of(suite), 0);
  return {
    whole: suites.every(({ scope }) => scope.whole),
    ran: sum(({ scope }) => scope.ran),
    affected: sum(({ scope }) => scope.affected),
    total: sum(({ scope }) => scope.total),
    passed: sum(({ counts }) => counts.passed),
    broken: suites.flatMap(({ regressions, vanished }) => [...regressions, ...vanished]),
  };
}

/** Whether tests that the patch could affect did not run. Where no test file is known, only the whole suite will do. */
export function ranInPart({ whole, ran, affected, total }: Scope): boolean {
  return !whole && (ran < affected || total === 0);
}
