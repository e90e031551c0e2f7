import { bullets, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { count, dollars, oneLine } from "../../core/text.js";
import { scoreOf } from "../../core/verdict.js";
import type { CostedAttempt } from "../fix/search/request.js";

const MOST_ROWS = 60;
const MOST_REASONS = 8;
const LEGEND =
  "A score is the share of the reproduction that passes, plus a sixtieth of the share of other tests that still do.";

/** A folded table of the attempts, when there was more than one. */
export function attemptsTable(attempts: CostedAttempt[]): string | undefined {
  if (attempts.length < 2) return undefined;
  const shown = attempts.toSorted((a, b) => a.number - b.number).slice(-MOST_ROWS);
  const rows = shown.map(({ number, intention, verdict, usd }) => [
    String(number),
    intention === null ? "unguided" : cell(intention),
    verdict.result,
    scoreOf(verdict).toFixed(3),
    usd === null ? "unknown" : dollars(usd),
  ]);
  return folded(
    count(attempts.length, "attempt"),
    paragraphs(
      attempts.length > MOST_ROWS && `The last ${MOST_ROWS}:`,
      table([">Attempt", "Intention", "Verdict", ">Score", ">Cost"], rows),
      bullets(whyFailed(shown), MOST_REASONS),
      LEGEND,
    ),
  );
}

/** A test that turned an attempt down may itself assert the bug, which only a maintainer can tell. */
function whyFailed(attempts: CostedAttempt[]): string[] {
  const numbers = new Map<string, number[]>();
  for (const { number, verdict } of attempts) {
    const reason = verdict.result === "failed" && verdict.findings[0]?.text;
    if (reason) numbers.set(reason, [...(numbers.get(reason) ?? []), number]);
  }
  return [...numbers].map(([reason, all]) => `Attempt${all.length > 1 ? "s" : ""} ${all.join(", ")}: ${reason}`);
}

/** A cell is inline text. The joiner keeps its start from being read as a block of code, which would go unescaped. */
function cell(text: string): string {
  return prose(`\u2060${oneLine(text, 300)}`, 2000).slice(1);
}
