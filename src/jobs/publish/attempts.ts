import type { Attempt } from "../../core/attempt.js";
import { folded, table } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { count, oneLine } from "../../core/text.js";
import { scoreOf } from "../../core/verdict.js";

/** A folded table of the attempts, when there was more than one. */
export function attemptsTable(attempts: Attempt[]): string | undefined {
  if (attempts.length < 2) return undefined;
  const rows = attempts.map(({ number, intention, verdict }) => [
    String(number),
    intention === null ? "unguided" : prose(oneLine(intention, 200), 400),
    scoreOf(verdict).toFixed(3),
  ]);
  return folded(count(attempts.length, "attempt"), table([">Attempt", "Intention", ">Score"], rows));
}
