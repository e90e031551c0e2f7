import { folded, paragraphs, table } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { count, dollars, oneLine } from "../../core/text.js";
import { scoreOf } from "../../core/verdict.js";
import type { CostedAttempt } from "../search/find-fix.js";

const MOST_ROWS = 60;
const LEGEND =
  "A score is the share of the reproduction that passes, plus a sixtieth of the share of other tests that still do.";

/** A folded table of the attempts, when there was more than one. */
export function attemptsTable(attempts: CostedAttempt[]): string | undefined {
  if (attempts.length < 2) return undefined;
  const rows = attempts
    .toSorted((a, b) => a.number - b.number)
    .slice(-MOST_ROWS)
    .map(({ number, intention, verdict, usd }) => [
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
      LEGEND,
    ),
  );
}

/** A cell is inline text. The joiner keeps its start from being read as a block of code, which would go unescaped. */
function cell(text: string): string {
  return prose(`\u2060${oneLine(text, 300)}`, 2000).slice(1);
}
