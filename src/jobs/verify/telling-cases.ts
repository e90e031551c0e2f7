import type { Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { shapeOf } from "../../judge/compare.js";

/** Runs of one command, from which the tests that tell a change from its base are read. */
export interface Sightings {
  /** The test files that it runs. */
  files: string[];
  /** What the base's own tests do. */
  known: Map<string, TestCase["status"]>;
  /** Two runs with the change's tests, and without the rest of it. */
  without: [TestRun, TestRun];
  /** With the whole change. It is there only where `needsWholeChange` asks for it. */
  withIt: TestRun | null;
}

export type TellingCases = Pick<Reproduction, "byName" | "failing" | "unfinished" | "passing" | "others">;

/** Whether tests may have gone unreported: a file did not load or compile, or the run hung or died with none failing. */
function brokeOff({ loadErrors, exitCode, finished, cases }: TestRun): boolean {
  const hasFailure = cases.some(({ status }) => status === "failed");
  return loadErrors.length > 0 || exitCode === null || (!hasFailure && (!finished || exitCode !== 0));
}

function failedIn({ cases }: TestRun): TestCase[] {
  return cases.filter(({ status }) => status === "failed");
}

/** Only a run with the whole change names the tests that could not run, or shows that an old failure is mended. */
export function needsWholeChange({ known, without }: Pick<Sightings, "known" | "without">): boolean {
  return without.every(brokeOff) || failedIn(without[0]).some(({ id }) => known.get(id) === "failed");
}

/** Whether a run without the change ran out of time, and the one with it was not far quicker. That shows no hang. */
export function isMerelySlow({ without: [first], withIt }: Pick<Sightings, "without" | "withIt">): boolean {
  return first.exitCode === null && (!withIt || withIt.exitCode === null || 3 * withIt.ms > first.ms);
}

/** The cases that fail, or cannot run, both times without the change's source. Null when there are none. */
export function tellingCases({ files, known, without, withIt }: Sightings): TellingCases | null {
  const [first, second] = without;
  const isHere = ({ file }: TestCase): boolean => file === null || files.includes(file);
  const isNew = (each: TestCase): boolean => !known.has(each.id) && isHere(each);
  const reported = new Map(first.cases.map(({ id, status }) => [id, status]));
  const again = new Map(second.cases.map(({ id, status }) => [id, status]));
  const mended = new Set(withIt?.cases.filter(({ status }) => status === "passed").map(({ id }) => id));

  // A name with a date or an address in it differs from one run to the next.
  const shapes = new Set(failedIn(second).flatMap(({ id }) => (reported.has(id) ? [] : shapeOf(id))));
  const failsAgain = ({ id }: TestCase): boolean =>
    again.has(id) ? again.get(id) === "failed" : shapes.has(shapeOf(id));
  // What failed on the base already is no fault of the change's, and counts only if the change mends it.
  const counts = (each: TestCase): boolean =>
    known.get(each.id) === "failed" ? mended.has(each.id) : known.has(each.id) || isHere(each);
  const failing = failedIn(first)
    .filter((each) => failsAgain(each) && counts(each))
    .map(({ id }) => id);

  const unseen = without.every(brokeOff)
    ? (withIt?.cases ?? []).filter((each) => isNew(each) && !reported.has(each.id) && !again.has(each.id))
    : [];
  const unfinished = [...new Set(unseen.flatMap(({ file, status }) => (status === "skipped" ? [] : (file ?? files))))];
  if (failing.length + unfinished.length === 0) return null;

  const passing = first.cases
    .filter((each) => isNew(each) && each.status === "passed" && again.get(each.id) === "passed")
    .map(({ id }) => id);
  const own = new Set([...failing, ...passing]);
  const skipped = unseen.filter(({ status }) => status === "skipped").map(({ id }) => id);
  const others = [...new Set([...known.keys(), ...reported.keys(), ...again.keys(), ...skipped])];
  return { byName: true, failing, unfinished, passing, others: others.filter((id) => !own.has(id)) };
}

/** The new cases, or with none those of the files, if a run without the change's source passed them and failed no other. */
export function allPassing({ files, known }: Pick<Sightings, "files" | "known">, run: TestRun): string[] {
  const here = run.cases.filter(({ file }) => file === null || files.includes(file));
  if (brokeOff(run) || here.some(({ status }) => status === "failed")) return [];
  const added = here.filter(({ id }) => !known.has(id));
  // A new test that is skipped here may be the very one that shows the bug.
  if (added.some(({ status }) => status === "skipped")) return [];
  return (added.length > 0 ? added : here).filter(({ status }) => status === "passed").map(({ id }) => id);
}
