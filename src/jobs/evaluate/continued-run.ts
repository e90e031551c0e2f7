import pLimit from "p-limit";
import type { JournalEvent } from "../../core/journal/events.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import type { CostStatement, LedgerEntry, Totals } from "../../core/ports/ledger-book.js";

/** What an instance has used, over all the times that it was started. */
export interface Used {
  entries: LedgerEntry[];
  workedMs: number;
}

export interface RunRecord {
  append(event: JournalEvent): Promise<void>;
  saveUsed(used: Used): Promise<void>;
}

/**
 * A new run that carries on from earlier ones: their calls and minutes count against its caps and show on its bill.
 * It copies all that it does to `record`, from which the next one can carry on in turn.
 */
export function continuedRun(run: HeldRun, earlier: Used, record: RunRecord): HeldRun {
  const usd = earlier.entries.reduce((sum, entry) => sum + (entry.usd ?? 0), 0);
  const tokens = earlier.entries.reduce((sum, entry) => sum + entry.inputTokens + entry.outputTokens, 0);
  const plus = (totals: Totals): Totals => ({
    ...totals,
    runUsd: totals.runUsd + usd,
    runTokens: totals.runTokens + tokens,
  });
  const statement = async (): Promise<CostStatement> => {
    const own = await run.statement();
    return { ...own, entries: [...earlier.entries, ...own.entries], totals: plus(own.totals) };
  };
  let { workedMs } = earlier;
  const inTurn = pLimit(1);
  const save = (): Promise<void> =>
    inTurn(async () => record.saveUsed({ entries: (await statement()).entries, workedMs }));

  return {
    ...run,
    workedMs,
    statement,
    async append(event) {
      await run.append(event);
      await inTurn(() => record.append(event));
    },
    async reserve(decide) {
      const decision = await run.reserve(({ committed, settled }) =>
        decide({ committed: plus(committed), settled: plus(settled) }),
      );
      if (decision.entry) await save();
      return decision;
    },
    async settle(id, entry) {
      await run.settle(id, entry);
      await save();
    },
    renew(worked) {
      workedMs = worked;
      return run.renew(worked);
    },
  };
}
