import { checkCommands, isConfinedTo } from "../core/environment.js";
import { code } from "../core/markdown/safe.js";
import type { CheckResult, Measurements, ReproductionResult, SuiteResult } from "../core/measurements.js";
import { type FileChange, isRegularFile } from "../core/ports/repository.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import type { TestCase, TestRun } from "../core/test-run.js";
import { runTests } from "../ecosystems/runners/run-tests.js";
import { isTestFile } from "../ecosystems/test-files.js";
import type { Baseline, Baselines } from "./baseline.js";
import { checkResult, compareChecks, runChecks } from "./checks.js";
import { type CommandRun, inCleanRoom } from "./clean-room.js";
import { commandAfterMoves, movedTests } from "./moved-tests.js";
import { withOldTests } from "./old-tests/old-tests.js";
import { withoutIntendedSkips } from "./old-tests/skips.js";
import type { TestedProject } from "./projects.js";
import { runReproduction } from "./reproduction.js";
import type { Subject } from "./subject.js";
import { measureSuite } from "./suite.js";
import type { Testbed } from "./testbed.js";
import { leavingFor, limitWithin } from "./time.js";
import { touchedFiles, unlikeCheckout } from "./work-tree.js";

export interface Measured {
  measurements: Measurements;
  /** What the existing tests' command reported with the patch. */
  cases: TestCase[];
  /** New files of the patch that the tests or checks write, which are their output and no part of a fix. */
  outputs: string[];
  /** Tracked files outside the patch that the build changed, so that the tests did not see them as the tree has them. */
  rebuilt: string[];
}

interface ProjectMeasured extends Pick<Measurements, "reproduction" | "checks" | "altered"> {
  suite: SuiteResult | null;
  /** What the existing tests reported with the patch. */
  cases: TestCase[];
  outputs: string[];
  rebuilt: string[];
}

/**
 * Builds one tree in clean sandboxes, and runs the reproduction and each project's checks and existing tests on it.
 * It changes nothing.
 */
export async function measure(testbed: Testbed, baselines: Baselines, subject: Subject): Promise<Measured> {
  const parts: ProjectMeasured[] = [];
  for (const [index, project] of subject.projects.entries()) {
    const time = leavingFor(subject.projects.length - index - 1, testbed.time);
    parts.push(await measureProject({ ...testbed, time }, baselines, subject, project, parts[0]?.reproduction ?? null));
  }
  const all = <Item>(of: (part: ProjectMeasured) => Item[]): Item[] => [...new Set(parts.flatMap(of))];
  const measurements: Measurements = {
    reproduction: parts[0]?.reproduction ?? null,
    suites: parts.flatMap(({ suite }) => suite ?? []),
    checks: all(({ checks }) => checks),
    altered: all(({ altered }) => altered),
    failedSetup:
      subject.projects.find(({ after }, index) => after.failedSetup && (index === 0 || after.test))?.after
        .failedSetup ?? null,
    testChanges: [],
    needChangedTests: [],
  };
  const outputs = all(({ outputs }) => outputs);
  const rebuilt = all(({ rebuilt }) => rebuilt);
  const runs = subject.projects.map((project, index) => ({ project, suite: null, cases: [], ...parts[index] }));
  const cases = parts.flatMap((part) => part.cases);
  return { measurements: await withOldTests(testbed, baselines, subject, measurements, runs), cases, outputs, rebuilt };
}

/** The first project runs the reproduction; the others are given its result. */
async function measureProject(
  testbed: Testbed,
  baselines: Baselines,
  subject: Subject,
  project: TestedProject,
  earlier: ReproductionResult | null,
): Promise<ProjectMeasured> {
  const checksEnded = checkProject(testbed, baselines, subject, project);
  const [tested, checked] = await Promise.all([
    testProject(testbed, baselines, subject, project, { earlier, checksEnded }),
    checksEnded,
  ]);
  return { ...tested, checks: [...tested.checks, ...checked.checks], outputs: [...tested.outputs, ...checked.outputs] };
}

function testProject(
  testbed: Testbed,
  baselines: Baselines,
  subject: Subject,
  project: TestedProject,
  { earlier, checksEnded }: { earlier: ReproductionResult | null; checksEnded: Promise<unknown> },
): Promise<ProjectMeasured> {
  const { patch, changes } = subject;
  const room = { environment: project.after, signal: testbed.signal };
  return inCleanRoom(room, patch, async (sandbox, builds) => {
    const rebuilt = (builds.length > 0 ? await touchedFiles(sandbox, testbed.base) : [])
      .filter(({ path, isNew }) => !isNew && !changes.some((change) => change.path === path))
      .map(({ path }) => path);
    const marker = await mark(sandbox);
    const own =
      subject.reproduction && !earlier
        ? await withoutIntendedSkips(
            testbed,
            subject.reproduction,
            await runReproduction(sandbox, subject.reproduction),
          )
        : null;
    const reproduction = own ? { command: own.command, byName: own.byName, cases: own.cases } : earlier;

    const cases: TestCase[] = [];
    const noted = (run: TestRun): TestRun => {
      for (const each of run.cases) cases.push(each);
      return run;
    };
    const command = project.before.test;
    const moves = await movedTests(testbed.repository, testbed.base, subject.tree);
    const suite =
      command === null
        ? withoutCommand(subject, project)
        : await measureSuite({
            testbed,
            baselines,
            project,
            command: await commandAfterMoves(testbed, { tree: subject.tree, moves }, command),
            moves,
            tree: subject.tree,
            changed: changes.map(({ path }) => path),
            inner: innerFolders(testbed, project),
            ownIds: new Set(reproduction?.cases.map(({ id }) => id)),
            mendsReproduction: reproduction?.cases.every(({ after }) => after === "passed") ?? true,
            runners: own?.runners ?? [],
            checksEnded,
            run: (each, seconds) => runTests(sandbox, each, seconds).then(noted),
            runAfresh: (each, seconds) =>
              inCleanRoom(room, patch, (fresh) => runTests(fresh, each, limitWithin(testbed.time, seconds))).then(
                noted,
              ),
          });

    const before = await baselines.builds(project.before);
    const onBase = ({ command }: CommandRun): CommandRun | null =>
      before.find((run) => run.command === command) ?? null;
    // A build that hangs has failed, where a check that is slow has only gone unheard.
    const checks = builds.map((run) => checkResult({ ...run, timedOut: false }, onBase(run), subject.reproduction));
    const altered = await alteredIn(testbed, sandbox, subject, await baselines.suite(project.before));
    return {
      reproduction,
      suite,
      cases,
      checks,
      altered,
      rebuilt,
      outputs: await writtenSince(sandbox, marker, changes),
    };
  });
}

/** Checks run beside the tests, in a sandbox of their own. */
async function checkProject(
  testbed: Testbed,
  baselines: Baselines,
  { patch, changes, reproduction }: Subject,
  { before, after }: TestedProject,
): Promise<{ checks: CheckResult[]; outputs: string[] }> {
  const paths = changes.filter(isFile).map(({ path }) => path);
  const changed = changes.map(({ path }) => path);
  const checks = after.checks.filter(({ unaffectedBy }) => !isConfinedTo(unaffectedBy, changed));
  if (checkCommands(checks, paths).length === 0) return { checks: [], outputs: [] };
  const { runs, outputs } = await inCleanRoom(
    { environment: after, signal: testbed.signal },
    patch,
    async (sandbox) => {
      const marker = await mark(sandbox);
      const runs = await runChecks(testbed, sandbox, checks, paths);
      return { runs, outputs: await writtenSince(sandbox, marker, changes) };
    },
  );
  return { checks: await compareChecks(testbed, baselines, before, { runs, paths, reproduction }), outputs };
}

function innerFolders({ environment }: Testbed, { folder }: TestedProject): string[] {
  const folders = environment.projects.map((each) => each.folder);
  return folders.filter((other) => other !== folder && (folder === "." || other.startsWith(`${folder}/`)));
}

/** A project that has no tests is no gap, as long as another that the patch affects has some. */
function withoutCommand({ projects }: Subject, { folder, untested }: TestedProject): SuiteResult | null {
  if (untested) return { kind: "missing", project: folder, reason: untested, output: "" };
  if (projects.some(({ before }) => before.test !== null)) return null;
  const reason = `No command that runs the existing tests was found. Set \`environment.test\` in ${code(".github/fix-me.yml")}.`;
  return { kind: "missing", project: folder, reason, output: "" };
}

/** Tracked files that are no longer as the tree has them, apart from those that the base's own run rewrites. */
async function alteredIn(
  { repository, base }: Testbed,
  sandbox: Sandbox,
  { tree, changes, reproduction }: Subject,
  baseline: Baseline | null,
): Promise<string[]> {
  const leftovers = [...(baseline?.leftovers ?? []), ...(reproduction?.leftovers ?? [])];
  // Of a slow suite it is not known what the base rewrites, so only the tests themselves are watched.
  const isWatched = (path: string): boolean => isTestFile(path) || (baseline !== null && baseline.exitCode !== null);
  const altered = (await touchedFiles(sandbox, base))
    .filter(({ path, isNew }) => !isNew && isWatched(path) && !leftovers.includes(path))
    .map(({ path }) => path)
    .filter((path) => !changes.some((change) => change.path === path));
  const own = new Set(changes.filter(isFile).map(({ path }) => path));
  const judged = (await repository.listFiles(tree)).filter(({ path }) => own.has(path));
  return [...altered, ...(await unlikeCheckout(sandbox, judged))];
}

function isFile(change: FileChange): boolean {
  return change.status !== "deleted" && isRegularFile(change);
}

/** A file whose time is now, for `writtenSince`. */
async function mark(sandbox: Sandbox): Promise<string> {
  const marker = `${sandbox.tmp}/fix-me.marker`;
  await sandbox.writeFile(marker, new Uint8Array());
  return marker;
}

async function writtenSince(sandbox: Sandbox, marker: string, changes: FileChange[]): Promise<string[]> {
  const added = changes.filter((change) => isFile(change) && change.status === "added").map(({ path }) => path);
  const tests = added.map((path, index) => `[[ ${shellWord(`./${path}`)} -nt ${shellWord(marker)} ]] && echo ${index}`);
  const { output } = await sandbox.run([...tests, "true"].join("\n"), { timeoutSeconds: 60 });
  return (output.match(/^\d+$/gm) ?? []).flatMap((index) => added[Number(index)] ?? []);
}
