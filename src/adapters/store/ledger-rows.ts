import { type Kysely, type RawBuilder, sql } from "kysely";
import { ALL_TIME, periodOf, startOf } from "../../core/calendar.js";
import type { Balance, CostStatement, LedgerEntry, Totals } from "../../core/ports/ledger-book.js";
import type { Accounts } from "../../core/ports/store.js";
import type { Tables } from "./schema.js";
import { isUnderWay, type SpentRow, spentIn } from "./spending.js";

type Run = Pick<Tables["runs"], "id" | "repository" | "issue">;
type EntryColumns = Omit<Tables["ledger"], "id" | "run" | "generation" | "repository" | "at" | "open">;

export function ledgerColumns({
  inputTokens,
  outputTokens,
  cachedTokens,
  estimated,
  ...same
}: LedgerEntry): EntryColumns {
  return {
    ...same,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cached_tokens: cachedTokens,
    estimated: Number(estimated),
  };
}

function sum(value: string, when: RawBuilder<unknown>): RawBuilder<number> {
  return sql`coalesce(sum(case when ${when} then ${sql.raw(value)} end), 0)`;
}

export async function balanceOf(db: Kysely<Tables>, run: Run, now: number): Promise<Balance> {
  const [day, month] = [startOf("day", now), startOf("month", now)];
  const groups = await db
    .selectFrom("ledger")
    .innerJoin("runs", "runs.id", "ledger.run")
    .select([
      isUnderWay(now).as("underWay"),
      sum("usd", sql`run = ${run.id}`).as("runUsd"),
      sum("input_tokens + output_tokens", sql`run = ${run.id}`).as("runTokens"),
      sum("usd", sql`at >= ${day}`).as("dayUsd"),
      sum("usd", sql`at >= ${month}`).as("monthUsd"),
    ])
    .where(({ or, and, eb }) =>
      or([
        eb("ledger.run", "=", run.id),
        and([eb("ledger.repository", "=", run.repository), eb("ledger.at", ">=", month)]),
      ]),
    )
    .groupBy(sql`1`)
    .execute();
  return { committed: added(groups), settled: added(groups.filter((group) => !group.underWay)) };
}

function added(groups: Totals[]): Totals {
  const sum = (key: keyof Totals): number => groups.reduce((total, group) => total + group[key], 0);
  return { runUsd: sum("runUsd"), runTokens: sum("runTokens"), dayUsd: sum("dayUsd"), monthUsd: sum("monthUsd") };
}

export async function entriesOf(db: Kysely<Tables>, run: string): Promise<LedgerEntry[]> {
  const rows = await db
    .selectFrom("ledger")
    .select(["path", "agent", "model", "usd", "ms", "estimated"])
    .select(["input_tokens as inputTokens", "output_tokens as outputTokens", "cached_tokens as cachedTokens"])
    .where("run", "=", run)
    .orderBy("at")
    .execute();
  return rows.map((row) => ({ ...row, estimated: row.estimated === 1 }));
}

export async function statementOf(db: Kysely<Tables>, run: Run, now: number): Promise<CostStatement> {
  const entries = await entriesOf(db, run.id);
  const earlier = await db
    .selectFrom("ledger")
    .innerJoin("runs", "runs.id", "ledger.run")
    .select(sql<number>`coalesce(sum(usd), 0)`.as("usd"))
    .where("runs.repository", "=", run.repository)
    .where("runs.issue", "=", run.issue)
    .where("runs.id", "!=", run.id)
    .executeTakeFirstOrThrow();
  return {
    entries,
    totals: (await balanceOf(db, run, now)).settled,
    earlierUsd: earlier.usd,
  };
}

export async function accountsOf(
  db: Kysely<Tables>,
  { repository, issue }: { repository: string; issue: number },
  now: number,
): Promise<Accounts> {
  const spans = [periodOf("day", now), periodOf("month", now), { unit: "month" as const, ...ALL_TIME }];
  const [day = [], month = [], ever = []] = await Promise.all(
    spans.map((span) => spentIn(db, { ...span, keys: [repository] }, now)),
  );
  const total = (rows: SpentRow[], key: "usd" | "reservedUsd" | "unpricedCalls"): number =>
    rows.reduce((all, row) => all + row[key], 0);
  const { issueUsd } = await db
    .selectFrom("runs")
    .innerJoin("ledger", "ledger.run", "runs.id")
    .select(sum("usd", sql`${isUnderWay(now)} = 0`).as("issueUsd"))
    .where("runs.repository", "=", repository)
    .where("issue", "=", issue)
    .executeTakeFirstOrThrow();
  const pullRequests = await db
    .selectFrom("pull_requests")
    .select((["open", "merged", "closed"] as const).map((state) => sum("1", sql`state = ${state}`).as(state)))
    .where("repository", "=", repository)
    .executeTakeFirstOrThrow();
  return {
    dayUsd: total(day, "usd"),
    monthUsd: total(month, "usd"),
    totalUsd: total(ever, "usd"),
    issueUsd,
    reservedUsd: total(ever, "reservedUsd"),
    unpricedCalls: total(ever, "unpricedCalls"),
    pullRequests,
  };
}
