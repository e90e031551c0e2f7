import { posix } from "node:path";
import type { CaseResult, Measurements, NamedSuiteResult, OldTests, SuiteResult } from "../../core/measurements.js";
import type { TestCase } from "../../core/test-run.js";
import { textOf } from "../../core/text.js";
import type { Baselines } from "../baseline.js";
import { inCleanRoom } from "../clean-room.js";
import { decide } from "../decide.js";
import type { TestedProject } from "../projects.js";
import { runReproduction } from "../reproduction.js";
import type { Subject } from "../subject.js";
import type { Testbed } from "../testbed.js";
import { patchOf, treeOf } from "../trees.js";
import { accountFor, type Facts, noChanges, type OldTestsReport } from "./account.js";
import { outlineOf } from "./cases.js";
import { type GuardedChange, guardedChanges, undone } from "./changes.js";
import { shapeOfFile } from "./shape.js";
import { withoutIntendedSkips } from "./skips.js";
import { filesConcerned, type OldTestRuns, tryTree } from "./trial.js";

/** One project, as it was measured with the patch. */
export interface ProjectRun {
  project: TestedProject;
  suite: SuiteResult | null;
  /** What its existing tests reported. */
  cases: TestCase[];
}

/** A measured tree, and what each agent did to its tests. */
interface Inquiry {
  testbed: Testbed;
  baselines: Baselines;
  subject: Subject;
  measured: Measurements;
  /** The files in which a runner has found a case, on the base or with the patch, and whose runner it was. */
  withCases: Map<string, TestedProject>;
  /** The base with the reporter's tests. */
  frozen: string;
  reporter: GuardedChange[];
  fixer: GuardedChange[];
}

type NamedRun = ProjectRun & { suite: NamedSuiteResult };

const NOT_NEEDED: OldTestRuns = { before: [], cases: [] };

/**
 * Adds what became of the old tests that an agent changed, or that no longer run. Where it takes a run to know, the
 * patch is tried with the tests as they were. Nothing runs when the reporter only added and the fixer touched none.
 */
export async function withOldTests(
  testbed: Testbed,
  baselines: Baselines,
  subject: Subject,
  measured: Measurements,
  runs: ProjectRun[],
): Promise<Measurements> {
  const { tree, reproduction } = subject;
  const bases = await Promise.all(runs.map(({ project }) => baselines.suite(project.before)));
  const seen = runs.map(({ project, cases }, index) => ({
    project,
    cases: [...(bases[index]?.cases ?? []), ...cases],
  }));
  const known = { cases: seen.flatMap(({ cases }) => cases), areAll: bases.every((run) => run?.exitCode !== null) };
  const frozen = reproduction ? await treeOf(testbed, reproduction.patch) : testbed.base;
  const reporter = await guardedChanges(testbed, { by: "reporter", from: testbed.base, to: frozen }, known);
  const fixer = await guardedChanges(testbed, { by: "fixer", from: frozen, to: tree }, known);
  const testChanges = [...reporter, ...fixer]
    .filter(({ isListed }) => isListed)
    .map(({ path, status, mode, bytes, lines, by }) => ({ path, status, mode, bytes, lines, by }));

  // Tests that no longer run may yet be excused. Anything else that fails settles the matter.
  const excused = measured.suites.map((suite) => (suite.kind === "named" ? { ...suite, vanished: [] } : suite));
  if (decide({ ...measured, suites: excused }).result === "failed") return { ...measured, testChanges };

  const withCases = new Map(
    seen.flatMap(({ project, cases }) =>
      cases.flatMap(({ file }) => (file === null ? [] : [[file, project] as const])),
    ),
  );
  const inquiry = { testbed, baselines, subject, measured, withCases, frozen, reporter, fixer };
  const unmended = await reproductionWithoutFixers(inquiry);
  const accounts = new Map<NamedSuiteResult, OldTestsReport & Pick<OldTests, "untried">>();
  for (const { project, suite, cases } of runs) {
    if (suite?.kind === "named") accounts.set(suite, await accountOf(inquiry, { project, suite, cases }));
  }
  return { ...withAccounts(measured, accounts, unmended), testChanges };
}

/** The reproduction's cases that pass only with the fixer's changes to tests or settings. */
async function reproductionWithoutFixers({ testbed, subject, frozen, fixer }: Inquiry): Promise<string[]> {
  const { reproduction, tree, projects } = subject;
  if (!reproduction || !projects[0] || fixer.length === 0) return [];
  const patch = await patchOf(testbed, await undone(testbed, tree, frozen, fixer));
  const room = { environment: projects[0].after, signal: testbed.signal };
  const result = await inCleanRoom(room, patch, (sandbox) => runReproduction(sandbox, reproduction));
  const { cases } = await withoutIntendedSkips(testbed, reproduction, result);
  return cases.filter(({ after }) => after !== "passed").map(({ id }) => id);
}

async function accountOf(inquiry: Inquiry, run: NamedRun): Promise<OldTestsReport & Pick<OldTests, "untried">> {
  const { project, suite } = run;
  const { testbed, baselines, subject, withCases, frozen, reporter, fixer } = inquiry;
  const isHere = (path: string): boolean => projectOf(inquiry, path) === project;
  let untried = false;
  const trial = async (changes: GuardedChange[], tree: () => Promise<string>, isFixed = true): Promise<OldTestRuns> => {
    const files =
      changes.length > 0
        ? (await filesConcerned(testbed, subject.tree, changes, new Set(withCases.keys())))?.filter(isHere)
        : [];
    if (files?.length === 0) return NOT_NEEDED;
    const result = await tryTree(testbed, baselines, { project, tree: await tree(), files: files ?? null, isFixed });
    untried ||= result === null;
    return result ?? NOT_NEEDED;
  };

  // An added line, such as `test.only`, can make others skip.
  const hasSkips = (path: string): boolean =>
    suite.vanished.some(({ file, after }) => file === path && after === "skipped");
  const rewrites = reporter.filter(({ path, isListed }) => isListed || hasSkips(path));
  const withoutFixers = await trial(fixer, () => undone(testbed, subject.tree, frozen, fixer));
  const withOriginals = await trial(rewrites, () =>
    undone(testbed, subject.tree, testbed.base, [...reporter, ...fixer]),
  );
  const facts = await factsOf(inquiry, run, { withoutFixers, withOriginals });
  const account = accountFor(facts);
  if ([account.needChanged, account.loosened, account.removed].flat().length === 0) return { ...account, untried };

  // The reproduction's own command may not reach all the cases that the reporter rewrote.
  const unfixed = await trial(rewrites, async () => frozen, false);
  const failing = unfixed.cases.filter(({ status }) => status === "failed").map(({ id }) => id);
  return { ...accountFor({ ...facts, failsUnfixed: new Set([...facts.failsUnfixed, ...failing]) }), untried };
}

/** The project that runs a file's tests, or else the innermost that holds it. Two projects can share a folder. */
function projectOf({ subject: { projects }, withCases }: Inquiry, path: string): TestedProject | undefined {
  const holding = projects.filter(({ folder }) => path.startsWith(`${folder}/`));
  return (
    withCases.get(path) ??
    holding.sort((a, b) => b.folder.length - a.folder.length)[0] ??
    projects.find(({ folder }) => folder === ".") ??
    projects[0]
  );
}

async function factsOf(
  inquiry: Inquiry,
  { project, suite, cases: reported }: NamedRun,
  { withoutFixers, withOriginals }: Record<"withoutFixers" | "withOriginals", OldTestRuns>,
): Promise<Facts> {
  const { testbed, baselines, subject, measured, reporter, fixer } = inquiry;
  const own = measured.reproduction?.cases ?? [];
  const after = [
    ...own.filter((each) => each.after === "passed").map(({ id, file }) => ({ id, file, status: "passed" as const })),
    ...reported,
  ];
  // Of a slow suite, a file that never ran with the patch has nothing to be compared with.
  const ran = new Set([...after, ...suite.vanished].map(({ file }) => file));
  for (const { path, status } of subject.changes) if (status === "deleted") ran.add(path);
  const comparable = ({ cases }: OldTestRuns): TestCase[] =>
    cases.filter(({ id, file }) => (suite.scope.whole || ran.has(file)) && !suite.flaky.includes(id));

  // A part of a suite is run by its files' names, so only a file that stays in its folder is known to be found.
  const left = subject.changes.flatMap(({ path, status }) => (status === "deleted" ? posix.dirname(path) : []));
  const isInSuite = ({ file }: TestCase): boolean => suite.scope.whole || left.includes(posix.dirname(file ?? ""));

  const gone = [...suite.vanished, ...suite.renamed];
  const written: Facts["written"] = new Map();
  for (const file of new Set(gone.flatMap((each) => each.file ?? []))) {
    const shape = await shapeOfFile(
      testbed.syntax,
      file,
      textOf(await testbed.repository.readFile(subject.tree, file)),
    );
    written.set(file, shape ? outlineOf(shape).tests : []);
  }
  const editsIn = (changes: GuardedChange[]): Facts["fixer"] =>
    new Map(changes.filter(({ path }) => projectOf(inquiry, path) === project).map(({ path, edit }) => [path, edit]));
  return {
    before: [
      ...((await baselines.suite(project.before))?.cases ?? []),
      ...withoutFixers.before,
      ...withOriginals.before,
    ],
    after,
    inSuite: new Set(reported.filter(isInSuite).map(({ id }) => id)),
    gone,
    finished: suite.runs.every(({ after }) => after.finished),
    own: new Set(own.map(({ id }) => id)),
    failsUnfixed: new Set(own.filter(({ before }) => before === "failed").map(({ id }) => id)),
    withoutFixers: comparable(withoutFixers),
    withOriginals: comparable(withOriginals),
    fixer: editsIn(fixer),
    reporter: editsIn(reporter),
    written,
    hasOneAuthor: subject.hasOneAuthor,
  };
}

function withAccounts(
  measured: Measurements,
  accounts: Map<NamedSuiteResult, OldTestsReport & Pick<OldTests, "untried">>,
  unmended: string[],
): Measurements {
  const all = [...accounts.values()];
  const rewritten = all.flatMap((account) => account.rewritten);
  const oldTests: OldTests = { ...noChanges(), untried: all.some(({ untried }) => untried) };
  for (const key of ["loosened", "removed", "dropped", "unmarked"] as const)
    oldTests[key] = all.flatMap((account) => account[key]);
  oldTests.rewritten = [...new Set(rewritten.map(({ id }) => id))];

  const { reproduction } = measured;
  const joining = rewritten
    .filter(({ id }) => !reproduction?.cases.some((each) => each.id === id))
    .map(({ id, file }): CaseResult => ({ id, file, before: "failed", after: "passed" }));
  return {
    ...measured,
    oldTests,
    reproduction: reproduction && { ...reproduction, cases: [...reproduction.cases, ...joining] },
    needChangedTests: [...new Set([...unmended, ...all.flatMap(({ needChanged }) => needChanged)])],
    suites: measured.suites.map((suite) => {
      const account = suite.kind === "named" && accounts.get(suite);
      return account ? { ...suite, vanished: account.lost, renamed: account.renamed, retired: account.retired } : suite;
    }),
  };
}
