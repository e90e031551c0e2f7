import { type Measurements, namedSuites, totalsOf } from "../../core/measurements.js";
import { count } from "../../core/text.js";
import { scoreOf } from "../../core/verdict.js";
import { readable } from "./entry.js";
import { capitalised, figure, percent, VERDICT_BADGES } from "./figures.js";
import { ownMarkdown } from "./markdown.js";
import type { PlacedVerdict, RunOutline } from "./outline.js";

const MOST_CASES = 30;
/** The score of a patch that passes everything. */
const FULL_SCORE = 1 + 1 / 60;

const attemptOf = ({ attempt = 0 }: PlacedVerdict): number => attempt;

/** How much of the existing tests ran. */
export function extentOf(measurements: Measurements): string {
  const suites = namedSuites(measurements);
  const { whole, ran, affected, total } = totalsOf(measurements);
  if (suites.length === 0) return "no existing test was seen passing by name";
  const lacking = measurements.suites.length - suites.length;
  const rest = lacking > 0 ? `, but for ${count(lacking, "project")} with no results by name` : "";
  if (whole) return `the whole suite ran${rest}`;
  const missed = ran < affected ? `, though the patch could affect ${figure(affected)}` : "";
  return `${figure(ran)} of ${count(total, "test file")} ran${missed}${rest}`;
}

export function verdictView(verdict: PlacedVerdict): object {
  const { position, path, result, findings, measurements } = verdict;
  const suites = measurements?.suites.filter((suite) => suite.kind === "named") ?? [];
  const passed = suites.reduce((sum, { counts }) => sum + counts.passed, 0);
  const lost = suites.flatMap(({ regressions, vanished }) => [...regressions, ...vanished]);
  const own = measurements?.reproduction?.cases ?? [];
  const targets = own.filter(({ before }) => before !== "passed");
  const mended = targets.filter(({ after }) => after === "passed");
  const broken = lost.filter(({ before }) => before === "passed").length;
  const cases = [...own, ...lost];
  const toneOf = (status: string): string => (status === "passed" ? "good" : "bad");
  return {
    id: `verdict-${position}`,
    name: attemptOf(verdict) ? `Attempt ${attemptOf(verdict)}` : capitalised(path),
    badge: VERDICT_BADGES[result],
    facts: [
      targets.length > 0 && `${mended.length} of ${count(targets.length, "failing test")} now passing`,
      suites.length > 0 && `${figure(passed - broken)} of ${count(passed, "other test")} still passing`,
      measurements ? extentOf(measurements) : "no test was run",
    ].filter(Boolean),
    findings: findings.map(({ text, output }) => ({ text: ownMarkdown(text), output: readable(output ?? "") })),
    cases: cases.slice(0, MOST_CASES).map((each) => ({ ...each, was: toneOf(each.before), is: toneOf(each.after) })),
    moreCases: cases.length > MOST_CASES && count(cases.length - MOST_CASES, "more test"),
  };
}

/** Each attempt's best score, by the round that made it. Empty unless the run went on past its first attempt. */
export function roundsView({ verdicts, rounds }: RunOutline): object[] {
  const numbers = [...new Set(verdicts.map(attemptOf))].filter(Boolean).sort((a, b) => a - b);
  if (numbers.length < 2) return [];
  const attempts = numbers.map((number) => {
    const best = verdicts
      .filter((verdict) => attemptOf(verdict) === number)
      .reduce((earlier, later) => (later.result !== "failed" || scoreOf(later) > scoreOf(earlier) ? later : earlier));
    const index = rounds.findIndex(({ first, intentions }) => number >= first && number < first + intentions.length);
    const round = rounds[index];
    return {
      round: round ? `Round ${index + 1}` : "Unguided",
      number,
      intention: round?.intentions[number - round.first],
      score: scoreOf(best).toFixed(3),
      width: percent(Math.max(0, scoreOf(best)) / FULL_SCORE),
      badge: VERDICT_BADGES[best.result],
    };
  });
  return [...new Set(attempts.map(({ round }) => round))].map((name) => ({
    name,
    attempts: attempts.filter(({ round }) => round === name),
  }));
}
