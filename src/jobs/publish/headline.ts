import { type Measurements, namedSuites, ranInPart, targetsOf, totalsOf } from "../../core/measurements.js";
import { count } from "../../core/text.js";
import { lacksOnlyTime, type Verdict } from "../../core/verdict.js";

/** Which code a verdict is about: the commit that holds it, once there is one, and the commit that it applies to. */
export interface JudgedCode {
  head: string | null;
  base: { commit: string } | null;
}

/** One line on what was proved, of which commit, and with how much of the suite. */
export function headline(verdict: Verdict, judged: JudgedCode): string {
  const { result, measurements } = verdict;
  const extent = measurements ? ` ${extentOf(measurements, nameOfCode(judged))}` : "";
  if (result !== "fixed" || !measurements)
    return `⚠️ **Not verified.**${lacksOnlyTime(verdict) ? "" : " The patch lacks part of its proof."}${extent}`;
  return `✅ **Verified.** ${whatWasProved(measurements)}${extent}`;
}

export function whatWasProved(measurements: Measurements): string {
  const { whole, ...totals } = totalsOf(measurements);
  // Those that were rewritten count with the reproduction.
  const passed = Math.max(0, totals.passed - (measurements.oldTests?.rewritten.length ?? 0));
  // A slow suite runs on the base only where something fails, so its count is of the run with the patch.
  const all = namedSuites(measurements).every(({ baseRanWhole }) => baseRanWhole)
    ? `${count(passed, "test")} that passed before`
    : count(passed, "other test");
  const existing = whole
    ? `No regression in the ${all}.`
    : passed > 0
      ? `No regression in the ${count(passed, "other test")} that the patch could affect.`
      : "The patch could affect no other test.";
  const retired = namedSuites(measurements).flatMap((suite) => suite.retired).length;
  const switchedOff = retired > 0 ? ` ⚠️ The patch removes or skips ${retired} of them.` : "";
  const mended = count(targetsOf(measurements).length, "test");
  return `${mended} went from failing to passing. ${existing}${switchedOff}`;
}

export function nameOfCode({ head, base }: JudgedCode): string {
  if (head) return head.slice(0, 7);
  return base ? `${base.commit.slice(0, 7)} with this patch` : "this patch";
}

export function extentOf(measurements: Measurements, code: string): string {
  const suites = namedSuites(measurements);
  const totals = totalsOf(measurements);
  const { whole, ran, affected, total } = totals;
  if (suites.length === 0) return `No existing test was seen passing by name on ${code}.`;
  if (suites.some(({ scope }) => ranInPart(scope))) {
    const share = affected < total ? ` that the patch could affect, of ${total} in all,` : "";
    return `Only ${ran} of ${count(affected, "test file")}${share} ran on ${code}.`;
  }
  const isComplete =
    suites.length === measurements.suites.length &&
    suites.every(({ runs }) => runs.every(({ after }) => after.finished));
  if (!isComplete) return `Only part of the existing tests ran on ${code}.`;
  if (!whole && ran === total) return `Every test file ran on ${code}.`;
  if (!whole) return `${ran} of ${count(total, "test file")} ran on ${code}; the rest cannot reach the change.`;
  return `${suites.length > 1 ? `The whole suites of ${suites.length} projects` : "The whole suite"} ran on ${code}.`;
}
