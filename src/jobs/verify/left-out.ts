import { type CaseResult, namedSuites, totalsOf } from "../../core/measurements.js";
import { isRunnableTest } from "../../ecosystems/test-files.js";
import type { Measured } from "../../judge/measure.js";
import { narrowedSuite } from "../../judge/narrow.js";
import type { SplitChange } from "./own-tests.js";

// A change's test files are run by name, even those that the project keeps out of its suite, often for want of a
// service. Such a test may prove the change, but its failure says nothing against it.

/** The change's failing tests, if the suite runs none of them and nothing else has broken. Otherwise none. */
export async function failuresOutsideSuite(
  { testbed, baselines, tree, projects }: SplitChange,
  { measurements, cases }: Measured,
): Promise<CaseResult[]> {
  const failing = measurements.reproduction?.cases.filter(({ after }) => after !== "passed") ?? [];
  const reported = new Set(cases.map(({ id }) => id));
  const suites = namedSuites(measurements);
  if (failing.length === 0 || suites.length === 0 || totalsOf(measurements).broken.length > 0) return [];
  // One that passes without the change lacks no service.
  if (failing.some(({ id, before, after }) => before === "passed" || after !== "failed" || reported.has(id))) return [];
  if (suites.every(({ scope, runs }) => scope.whole && runs.every(({ after }) => after.finished))) return failing;

  // A suite that ran in part has not shown what it leaves out, so its command is read.
  const tests = (await testbed.repository.listFiles(tree)).map(({ path }) => path).filter(isRunnableTest);
  for (const { before } of projects) {
    const suite = await baselines.suite(before);
    const run = suite ? ((await narrowedSuite(testbed, tree, suite, tests))?.files ?? tests) : [];
    if (failing.some(({ file }) => file === null || !tests.includes(file) || run.includes(file))) return [];
  }
  return failing;
}
