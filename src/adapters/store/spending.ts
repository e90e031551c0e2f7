import { type Kysely, type RawBuilder, sql } from "kysely";
import { startOf } from "../../core/calendar.js";
import type { CalendarSpan, CallTotals } from "../../core/ports/records.js";
import type { Tables } from "./schema.js";

// `/fix-me cost` and the pages both read from here, so that they agree.

/** A sum of nothing would be null. */
export const total = (value: string): RawBuilder<number> => sql`coalesce(sum(${sql.raw(value)}), 0)`;

/** Of rows of the ledger. */
export const TALLY = [
  total("usd").as("usd"),
  total("1").as("calls"),
  total("case when usd is null then 1 end").as("unpricedCalls"),
  total("input_tokens").as("inputTokens"),
  total("output_tokens").as("outputTokens"),
] as const;

export const NOTHING_SPENT: CallTotals = { usd: 0, calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0 };

/** Of the ledger joined with the runs. A call whose worker died will never settle, and is not under way. */
export function isUnderWay(now: number): RawBuilder<number> {
  return sql`case when ledger.open = 1 and runs.state = 'running'
    and runs.generation = ledger.generation and runs.held_until > ${now} then 1 else 0 end`;
}

/** Several rows may be of the same repository and model. `repository` is a key. */
export type SpentRow = CallTotals & { repository: string; model: string; reservedUsd: number };
export type KeyedSpan = Omit<CalendarSpan, "repository"> & { keys?: string[] };

export function settledIn(db: Kysely<Tables>, { unit, from, to, keys }: KeyedSpan) {
  return db
    .selectFrom("spending")
    .where("unit", "=", unit)
    .where("at", ">=", from)
    .where("at", "<", to)
    .where("calls", ">", 0)
    .$if(keys !== undefined, (rows) => rows.where("repository", "in", keys ?? []));
}

/** The calls that are not settled. They are few, so the span is applied here, and the query keeps to their index. */
export async function unsettledIn(
  db: Kysely<Tables>,
  { unit, from, to, keys }: KeyedSpan,
  now: number,
): Promise<(SpentRow & { at: number })[]> {
  const rows = await db
    .selectFrom("ledger")
    .leftJoin("runs", "runs.id", "ledger.run")
    .select([
      "ledger.repository",
      "model",
      "at",
      "usd",
      "input_tokens",
      "output_tokens",
      isUnderWay(now).as("underWay"),
    ])
    .where("open", "=", sql.lit(1))
    .execute();
  return rows
    .filter(({ at, repository }) => at >= from && at < to && (keys?.includes(repository) ?? true))
    .map(({ repository, model, at, usd, input_tokens, output_tokens, underWay }) => {
      const spent = {
        usd: usd ?? 0,
        calls: 1,
        unpricedCalls: Number(usd === null),
        inputTokens: input_tokens,
        outputTokens: output_tokens,
      };
      const figures = underWay ? { ...NOTHING_SPENT, reservedUsd: spent.usd } : { ...spent, reservedUsd: 0 };
      return { repository, model, at: startOf(unit, at), ...figures };
    });
}

export async function spentIn(db: Kysely<Tables>, span: KeyedSpan, now: number): Promise<SpentRow[]> {
  const settled = await settledIn(db, span)
    .select([
      "repository",
      "model",
      total("usd").as("usd"),
      total("calls").as("calls"),
      total("unpriced_calls").as("unpricedCalls"),
      total("input_tokens").as("inputTokens"),
      total("output_tokens").as("outputTokens"),
    ])
    .groupBy(["repository", "model"])
    .execute();
  return [...settled.map((row) => ({ ...row, reservedUsd: 0 })), ...(await unsettledIn(db, span, now))];
}
