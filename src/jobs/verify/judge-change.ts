import { code, codeList } from "../../core/markdown/safe.js";
import { type Measurements, type NamedSuiteResult, namedSuites } from "../../core/measurements.js";
import { SUBMODULE_MODE } from "../../core/ports/repository.js";
import type { Reproduction } from "../../core/report.js";
import type { Finding, Verdict } from "../../core/verdict.js";
import type { Baselines } from "../../judge/baseline.js";
import { decide, type Wording } from "../../judge/decide.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { overlayReproduction } from "../../judge/inline-tests/overlay.js";
import { type Measured, measure } from "../../judge/measure.js";
import { projectsOf } from "../../judge/projects.js";
import type { Testbed } from "../../judge/testbed.js";
import { patchOf } from "../../judge/trees.js";
import { failuresOutsideSuite } from "./left-out.js";
import { findOwnTests, type OwnTests } from "./own-tests.js";
import { testPartOf } from "./test-part.js";

export const VERIFY_OUTCOMES = { fixed: "proved", unverified: "unproved", failed: "broken" } as const;

export interface JudgedChange {
  verdict: Verdict;
  /** The tests that were to prove it; null when none fails without it. */
  reproduction: Reproduction | null;
}

const WORDING: Wording = {
  unmended: "The change's own tests do not pass",
  noTarget: "No test fails without the change and passes with it. Add one that does.",
  unnamed: "The tests give only an exit status, so none was seen failing and then passing by name.",
  remover: "The change",
};

/**
 * Judges somebody's commit or tree exactly as it is, against the testbed's base. Its own tests are to prove it, unless a
 * reproduction is given. Then that is laid over the tree, and is to prove it instead.
 */
export async function judgeChange(
  testbed: Testbed,
  baselines: Baselines,
  { head, given }: { head: string; given?: Reproduction },
): Promise<JudgedChange> {
  const { repository, base } = testbed;
  const tree = given ? await overlayReproduction(testbed, head, given) : await repository.treeOf(head);
  const [patch, changes] = await Promise.all([patchOf(testbed, tree), repository.changes(base, tree)]);
  const judged = { patch, tree, changes, leftOut: [] };
  const untested = (finding: Finding): JudgedChange => ({
    verdict: { ...judged, result: "unverified", findings: [finding], measurements: null },
    reproduction: null,
  });

  const submodules = changes.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
  if (submodules.length > 0) {
    const text = `No test ran, because the change touches a submodule, and only the base's are fetched: ${codeList(submodules, 8)}. Put that in a change of its own.`;
    return untested({ text });
  }
  // The lockfiles that this writes are left aside, since nothing of the change is edited.
  const ready = await projectsOf(testbed, tree, given?.files ?? []);
  if (ready.kind === "failed") {
    const { command, output } = ready.step;
    return untested({ text: `No test ran, because the change's dependencies failed at ${code(command)}.`, output });
  }

  const measureWith = async (own: Partial<OwnTests> | null) => {
    const { reproduction = null, project } = own ?? {};
    const projects = project ? [project, ...ready.projects.filter((each) => each !== project)] : ready.projects;
    const subject = { tree, patch, changes, reproduction, projects, hasOneAuthor: !given };
    return { ...(await measure(testbed, baselines, subject)), reproduction, outside: [] as string[] };
  };
  const measureByOwnTests = async () => {
    const split = { testbed, baselines, tree, part: await testPartOf(testbed, tree), projects: ready.projects };
    const first = await measureWith(await findOwnTests(split));
    if (failsOnlyAlone(first)) return measureWith(await findOwnTests({ ...split, needsWholeSuite: true }));
    const outside = await failuresOutsideSuite(split, first);
    if (outside.length === 0) return first;
    const leftOut = outside.flatMap(({ file }) => file ?? split.part.files);
    return { ...(await measureWith(await findOwnTests({ ...split, leftOut }))), outside: outside.map(({ id }) => id) };
  };
  const { reproduction, outside, ...measured } = await (given
    ? measureWith({ reproduction: given })
    : measureByOwnTests());
  const measurements = withRetiredAsRemoved(measured.measurements);
  const verdictOn = (each: Measurements): Verdict => ({ ...judged, ...decide(each, WORDING), measurements: each });
  const verdict = verdictOn(measurements);
  if (verdict.result !== "failed" && outside.length > 0) {
    const text = `Tests that the suite's command does not run fail here, and count neither way: ${codeList(outside, 8)}.`;
    return { verdict: { ...verdict, findings: [...verdict.findings, { text }] }, reproduction };
  }
  if (given || verdict.result !== "failed" || !cannotRunTests(measurements)) return { verdict, reproduction };
  // A new test fails here whatever the change does, so only the loss of what passed before is the change's fault.
  const excused = verdictOn(withoutNewFailures(measurements));
  return excused.result === "failed" ? { verdict, reproduction } : { verdict: excused, reproduction: null };
}

/** The verdict on a change by its own tests, with its evidence, as the journal's step at `path`. */
export function verdictOnChange(
  testbed: Testbed,
  baselines: Baselines,
  { head, path, evidenceMinutes }: { head: string; path: string; evidenceMinutes: number },
): Promise<Verdict> {
  return testbed.journal.step("verdict", path, async () =>
    withEvidence(testbed, { ...(await judgeChange(testbed, baselines, { head })), minutes: evidenceMinutes }),
  );
}

/** Whether the change's tests fail by themselves and pass in the whole suite, as when another file prepares for them. */
function failsOnlyAlone({ measurements, cases }: Measured): boolean {
  const failing = measurements.reproduction?.cases.filter(({ after }) => after !== "passed") ?? [];
  const passed = new Set(cases.flatMap(({ id, status }) => (status === "passed" ? id : [])));
  const isQuick = namedSuites(measurements).every(({ baseRanWhole }) => baseRanWhole);
  return isQuick && failing.length > 0 && failing.every(({ id }) => passed.has(id));
}

/** Whether the base's own tests fail because its set-up did, or all fail, as they do for want of a database. */
function cannotRunTests(measurements: Measurements): boolean {
  const suites = namedSuites(measurements);
  const isStuck = ({ counts }: NamedSuiteResult): boolean =>
    counts.failed + counts.unloadableFiles > 0 && (counts.passed === 0 || measurements.failedSetup !== null);
  const own = measurements.reproduction?.cases ?? [];
  const losesGuard = own.some(({ before, after }) => before === "passed" && after !== "passed");
  return suites.length > 0 && suites.every(isStuck) && !losesGuard;
}

function withoutNewFailures(measurements: Measurements): Measurements {
  const suites = measurements.suites.map((suite) =>
    suite.kind === "named"
      ? { ...suite, regressions: suite.regressions.filter(({ before }) => before === "passed") }
      : suite,
  );
  return { ...measurements, reproduction: null, suites };
}

/** A runner's settings can switch a test off as surely as deleting it does, and a person must agree to either. */
function withRetiredAsRemoved(measurements: Measurements): Measurements {
  const { oldTests } = measurements;
  if (!oldTests) return measurements;
  const removed = [...oldTests.removed, ...namedSuites(measurements).flatMap(({ retired }) => retired)];
  return { ...measurements, oldTests: { ...oldTests, removed } };
}
