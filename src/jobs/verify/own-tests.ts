import type { Environment } from "../../core/environment.js";
import type { Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import type { SelectOptions } from "../../ecosystems/runners/select.js";
import { isRunnableTest } from "../../ecosystems/test-files.js";
import { affectedTests } from "../../judge/affected/affected.js";
import type { Baseline, Baselines } from "../../judge/baseline.js";
import { inCleanRoom } from "../../judge/clean-room.js";
import { withStatus } from "../../judge/compare.js";
import { mayHoldInlineTests } from "../../judge/inline-tests/overlay.js";
import { movedTests, withFailuresMoved, withOldPaths } from "../../judge/moved-tests.js";
import { narrowedCommand, quickerCommand } from "../../judge/narrow.js";
import { projectsOf, type TestedProject } from "../../judge/projects.js";
import { kindOf } from "../../judge/suite.js";
import type { Testbed } from "../../judge/testbed.js";
import { limitAfter, limitWithin } from "../../judge/time.js";
import { patchOf } from "../../judge/trees.js";
import { touchedFiles } from "../../judge/work-tree.js";
import {
  allPassing,
  isMerelySlow,
  needsWholeChange,
  type Sightings,
  type TellingCases,
  tellingCases,
} from "./telling-cases.js";
import { type TestPart, testPartOf } from "./test-part.js";

/** A change that is being searched for a test that proves it. */
export interface SplitChange {
  testbed: Testbed;
  baselines: Baselines;
  tree: string;
  part: TestPart;
  projects: TestedProject[];
  /** Its tests need the rest of the suite, so no command is narrowed to them. */
  needsWholeSuite?: boolean;
  /** Test files that the suite does not run, and that are not to be tried. */
  leftOut?: string[];
}

/** The tests that stand in for a reproduction, and the project that runs them. */
export interface OwnTests {
  reproduction: Reproduction;
  project: TestedProject;
}

type Trial = TestRun & { leftovers: string[] };
type Plan = { command: string; seconds: number };

/** The time limit for part of a suite that is too slow for its whole time to be known. */
const SLOW_SECONDS = 300;
const BY_EXIT_STATUS: TellingCases = { byName: false, failing: [], unfinished: [], passing: [], others: [] };

/**
 * Finds tests that fail without a change's source. It tries the test files that the change touches, then the tests that
 * it changes inside sources, then those that use its fixtures or snapshots, and then those that fail on the base already.
 */
export async function findOwnTests(change: SplitChange): Promise<OwnTests | null> {
  const { testbed, baselines, part, projects } = change;
  const changed = part.files.filter(isRunnableTest);
  const inline = part.files.filter(mayHoldInlineTests);
  const usingSupport = async (): Promise<string[]> => {
    if (changed.length + inline.length === part.files.length) return [];
    const { files, all } = await affectedTests(testbed, part.tree);
    return files.length > 0 ? files.map(({ path }) => path) : all;
  };
  const failingAlready = async (): Promise<string[]> => {
    const suites = await Promise.all(projects.map(({ before }) => baselines.suite(before)));
    const failures = suites.flatMap((suite) => (suite ? [...withStatus(suite, "failed"), ...suite.loadErrors] : []));
    return [...new Set(failures.flatMap(({ file }) => file ?? []))];
  };

  const present = new Set((await testbed.repository.listFiles(part.tree)).map(({ path }) => path));
  const tried = new Set(change.leftOut);
  for (const choose of [async () => changed, async () => inline, usingSupport, failingAlready]) {
    const files = (await choose()).filter((path) => present.has(path) && !tried.has(path));
    for (const path of files) tried.add(path);
    for (const project of projects) {
      const own = files.filter((path) => innermost(projects, path).includes(project));
      const reproduction = own.length > 0 ? await tryFiles(change, project, own) : null;
      if (reproduction) return { reproduction, project };
    }
  }
  return null;
}

/**
 * The tests that a change adds, or else those in the files that it edits, if they all pass without the rest of it.
 * Empty when one fails, or when that cannot be told.
 */
export async function passingWithout(testbed: Testbed, baselines: Baselines, tree: string): Promise<string[]> {
  const part = await testPartOf(testbed, tree);
  const changed = part.files.filter((path) => isRunnableTest(path) || mayHoldInlineTests(path));
  const ready = changed.length > 0 ? await projectsOf(testbed, part.tree, changed) : null;
  if (ready?.kind !== "ready") return [];
  const { projects } = ready;
  const passing: string[] = [];
  for (const project of projects) {
    const files = changed.filter((path) => innermost(projects, path).includes(project));
    if (files.length === 0) continue;
    const suite = await baselines.suite(project.before);
    if (!suite) return [];
    const planned = await planFor({ testbed, part }, suite, files);
    const run = await trial(testbed, { ...planned, environment: project.before, tree: part.tree });
    const known = await knownCases({ testbed, baselines, part }, project, suite, files);
    const own = allPassing({ files, known }, run);
    if (own.length === 0) return [];
    passing.push(...own);
  }
  return passing;
}

async function planFor(
  { testbed, part, needsWholeSuite }: Pick<SplitChange, "testbed" | "part" | "needsWholeSuite">,
  suite: Baseline,
  files: string[],
  options?: SelectOptions,
): Promise<Plan> {
  const narrowed = needsWholeSuite ? null : await quickerCommand(testbed, part.tree, suite, files, options);
  return {
    command: narrowed ?? suite.command,
    seconds: suite.exitCode === null ? SLOW_SECONDS : limitAfter(suite),
  };
}

/** Projects in two languages can share a folder. */
function innermost(projects: TestedProject[], path: string): TestedProject[] {
  const depth = ({ folder }: TestedProject): number => (folder === "." ? 0 : folder.length);
  const holding = projects.filter(
    ({ folder, before }) => before.test !== null && (folder === "." || path.startsWith(`${folder}/`)),
  );
  return holding.filter((each) => holding.every((other) => depth(other) <= depth(each)));
}

async function tryFiles(change: SplitChange, project: TestedProject, files: string[]): Promise<Reproduction | null> {
  const suite = await change.baselines.suite(project.before);
  if (!suite || (suite.exitCode !== null && kindOf(suite) === "missing")) return null;
  const own = await planFor(change, suite, files, { onlyOwnCases: true });
  const found = await tryPlan(change, { project, suite, files }, own);
  if (found) return found;
  // A test elsewhere in the package may run what these files define, such as a table or a suite's methods.
  const wider = await planFor(change, suite, files);
  return wider.command === own.command ? null : tryPlan(change, { project, suite, files }, wider);
}

async function tryPlan(
  change: SplitChange,
  { project, suite, files }: { project: TestedProject; suite: Baseline; files: string[] },
  { command, seconds }: Plan,
): Promise<Reproduction | null> {
  const { testbed, tree, part } = change;
  const run = (environment: Environment, version: string): Promise<Trial> =>
    trial(testbed, { environment, tree: version, command, seconds });
  const twice = (environment: Environment): Promise<[Trial, Trial]> =>
    Promise.all([run(environment, part.tree), run(environment, part.tree)]);

  let without = await twice(project.before);
  // A test that lacks only a package that the change adds says nothing of the change's source.
  const { before, after } = project;
  if (after !== before && without[0].loadErrors.length > 0) without = await twice(after);

  const known = await knownCases(change, project, suite, files);
  const withIt = needsWholeChange({ known, without }) ? await run(after, tree) : null;
  if (isMerelySlow({ without, withIt })) return null;
  const isNamed = [...without, withIt].some((each) => each && kindOf(each) === "named");
  const turnsRed = without.every(({ exitCode }) => exitCode !== 0) && withIt?.exitCode === 0;
  const cases = isNamed ? tellingCases({ files, known, without, withIt }) : turnsRed ? BY_EXIT_STATUS : null;
  if (!cases) return null;

  const [first] = without;
  return {
    ...cases,
    patch: await patchOf(testbed, part.tree),
    files: [...new Set([...part.files, ...files])],
    command,
    // A test that hung gets half of its time, so that one which is merely slow cannot pass by luck.
    timeoutSeconds: first.exitCode === null ? Math.ceil(first.ms / 2000) : seconds,
    output: clip(first.output, 4000),
    failedChecks: [],
    leftovers: first.leftovers.filter((path) => !part.files.includes(path)),
  };
}

async function trial(
  testbed: Testbed,
  { environment, tree, command, seconds }: Plan & { environment: Environment; tree: string },
): Promise<Trial> {
  const { signal, time, base } = testbed;
  return inCleanRoom({ environment, signal }, await patchOf(testbed, tree), async (sandbox) => ({
    ...(await runTests(sandbox, command, limitWithin(time, seconds))),
    leftovers: (await touchedFiles(sandbox, base)).map(({ path }) => path),
  }));
}

/** What the base's own versions of these files do. A slow suite may not have reached them. */
async function knownCases(
  { testbed, baselines, part: { tree } }: Pick<SplitChange, "testbed" | "baselines" | "part">,
  { before }: TestedProject,
  suite: Baseline,
  files: string[],
): Promise<Sightings["known"]> {
  const statuses = (cases: TestCase[]): Sightings["known"] => new Map(cases.map(({ id, status }) => [id, status]));
  const onBase = new Set((await testbed.repository.listFiles(testbed.base)).map(({ path }) => path));
  const moves = await movedTests(testbed.repository, testbed.base, tree);
  const old = withOldPaths(files, moves).filter((path) => onBase.has(path));
  const reached = new Set(suite.cases.map(({ file }) => file));
  const isComplete = suite.exitCode !== null && (reached.has(null) || old.every((path) => reached.has(path)));
  const command = isComplete || old.length === 0 ? null : await narrowedCommand(testbed, testbed.base, suite, old);
  const part = command === null ? null : await baselines.part(before, command, SLOW_SECONDS);
  return statuses([suite, part].flatMap((run) => (run ? withFailuresMoved(run, moves).cases : [])));
}
