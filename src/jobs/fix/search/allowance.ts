import type { ModelContext } from "../../../agents/loop/context.js";
import type { Attempt } from "../../../core/attempt.js";
import { ExplainedError } from "../../../core/errors.js";
import { capPassed, spendOf } from "../../../core/ledger.js";
import type { LedgerEntry, Totals } from "../../../core/ports/ledger-book.js";
import type { Cap } from "../../../core/run.js";
import type { Capped } from "../../../core/spend.js";
import { median } from "../../../search/vectors.js";

interface Outlook {
  totals: Totals;
  /** What the median attempt has cost. */
  usd: number | null;
  tokens: number;
}

/** The calls that one attempt made. */
export function entriesOf({ number }: Pick<Attempt, "number">, entries: LedgerEntry[]): LedgerEntry[] {
  return entries.filter(({ path }) => path.startsWith(`attempt/${number}/`));
}

/** Says how far a search can go on the run's budget, and remembers the cap that ended it. */
export class Allowance {
  cap: Cap | null = null;

  constructor(private readonly context: Pick<ModelContext, "journal" | "ledger">) {}

  /** An attempt that is likely to be cut short would waste what it spent, so it is not begun. */
  async affordable(wanted: number, earlier: Attempt[]): Promise<number> {
    if (this.cap) return 0;
    const { journal, ledger } = this.context;
    // Journalled, because a resumed search passes this point again with more already spent.
    const path = `search/${earlier.length + 1}/budget`;
    const { totals, usd, tokens } = await journal.step("outlook", path, () => this.#outlook(earlier));
    for (let attempts = 1; attempts <= wanted; attempts++) {
      const cap = capPassed(ledger.budget, totals, { usd: usd && usd * attempts, tokens: tokens * attempts });
      if (!cap) continue;
      if (attempts === 1) this.cap = cap;
      return attempts - 1;
    }
    return wanted;
  }

  /** The answer of a call that the search made for itself. If the ledger refused the call, nothing more is affordable. */
  unlessCapped<Answer extends object>(answer: Answer | Capped): Answer {
    if (!isCapped(answer)) return answer;
    this.cap = answer.cap;
    throw new ExplainedError(`${answer.cap.key} was reached.`);
  }

  async #outlook(earlier: Attempt[]): Promise<Outlook> {
    const { entries, totals } = await this.context.ledger.book.statement();
    const spends = earlier.map((attempt) => spendOf(entriesOf(attempt, entries)));
    return {
      totals,
      usd: spends.some(({ usd }) => usd === null) ? null : median(spends.map(({ usd }) => usd ?? 0)),
      tokens: median(spends.map(({ inputTokens, outputTokens }) => inputTokens + outputTokens)),
    };
  }
}

function isCapped(answer: object): answer is Capped {
  return "kind" in answer && answer.kind === "capped";
}
