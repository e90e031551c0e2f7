import { codeList } from "../../core/markdown/safe.js";
import type { CaseResult, Measurements } from "../../core/measurements.js";
import { count } from "../../core/text.js";
import type { Finding } from "../../core/verdict.js";

/** How pytest, unittest, Jest, Vitest and AVA say that a test passed though it is marked to fail. */
const UNEXPECTED_SUCCESS =
  /\[XPASS\(strict\)\]|unexpected success|Failing test passed even though|Expect test to fail|was expected to fail,? but/i;

export function isUnexpectedSuccess({ message = "" }: { message?: string }): boolean {
  return UNEXPECTED_SUCCESS.test(message);
}

/** What to do about tests that fail only because they are marked to. */
export function staleMarks(regressions: CaseResult[]): Finding[] {
  const ids = regressions.filter(isUnexpectedSuccess).map(({ id }) => id);
  if (ids.length === 0) return [];
  const text = `Marked as expected to fail, and now passing: ${codeList(ids, 8)}. Take the mark off, and leave the rest of the test as it is.`;
  return [{ text }];
}

/** The changes to old tests that only a person can approve. */
export function oldTestGaps({ needChangedTests, oldTests }: Measurements, remover: string): Finding[] {
  const { loosened = [], removed = [], dropped = [], untried = false } = oldTests ?? {};
  const about = (ids: string[], say: (tests: string, names: string) => string): string | false =>
    ids.length > 0 && say(count(ids.length, "test"), codeList(ids, 8));
  return [
    about(
      needChangedTests,
      (tests, names) =>
        `With the tests and their settings as they were, the patch fails ${tests}: ${names}. Please check that they had to change.`,
    ),
    about(
      loosened,
      (_, names) =>
        `Changed, but not seen failing without the patch, so perhaps only loosened: ${names}. Please check that the change was needed.`,
    ),
    about(
      removed,
      (tests, names) => `${remover} removes or skips ${tests}: ${names}. Please check that none is still needed.`,
    ),
    about(
      dropped,
      (tests, names) =>
        `With the patch, the suite no longer generates ${tests}: ${names}. Please check that the data behind them had to go.`,
    ),
    // This is no mere want of time: the repository's own CI runs only the changed versions.
    untried && "There was no time to try the patch with the tests as they were. A higher `budget.minutes` gives more.",
  ].flatMap((text) => (text ? [{ text }] : []));
}
