import { type Kysely, PostgresAdapter, sql } from "kysely";
import { z } from "zod";
import { readEventLeniently } from "../../core/journal/read.js";
import { parseJson } from "../../core/json.js";
import { IS_LISTED, listingColumns, titleColumns } from "./listing.js";
import type { Tables } from "./schema.js";

const BATCH_RUNS = 500;

/** What lets the pages answer without reading every run and every call. */
export async function addListings(db: Kysely<Tables>): Promise<void> {
  const runs = db.schema.alterTable("runs");
  for (const name of ["title", "search", "notice"]) await runs.addColumn(name, "text").execute();
  await runs.addColumn("opened_pull", "integer").execute();
  await runs.addColumn("reproduced", "integer", (column) => column.notNull().defaultTo(0)).execute();
  // Version 0.1 refused runs in intake, and gave a check no journal.
  await sql`update runs set kind = case when pull is null then 'fix' else 'follow-up' end
    where kind is null and outcome in ('error', 'over_budget')`.execute(db);
  await sql`update runs set kind = 'check' where kind = 'fix' and outcome = 'answered'`.execute(db);
  await fillListings(db);
  await sql`create index runs_listed on runs (created_at, id, repository, kind, outcome, reproduced, opened_pull, search)
    where ${IS_LISTED}`.execute(db);
  await sql`create index runs_by_opened on runs (repository, opened_pull, created_at, id) where opened_pull is not null`.execute(
    db,
  );
  await sql`create index ledger_open on ledger (run) where open = 1`.execute(db);
  await addSpending(db, db.getExecutor().adapter instanceof PostgresAdapter);
}

async function fillListings(db: Kysely<Tables>): Promise<void> {
  const titled = z.object({ title: z.string() });
  for (let after = ""; ; ) {
    const runs = await db
      .selectFrom("runs")
      .select(["id", "trigger"])
      .where("kind", "is not", null)
      .where("id", ">", after)
      .orderBy("id")
      .limit(BATCH_RUNS)
      .execute();
    const last = runs.at(-1);
    if (!last) return;
    const listings = new Map(
      runs.map(({ id, trigger }) => [id, titleColumns(titled.safeParse(parseJson(trigger)).data?.title)]),
    );
    const events = await db
      .selectFrom("events")
      .select(["run", "event"])
      .where("run", "in", [...listings.keys()])
      .where("path", "in", ["start", "report/first", "end"])
      .execute();
    for (const { run, event } of events)
      listings.set(run, { ...listings.get(run), ...listingColumns(readEventLeniently(event, run)) });
    const rows = [...listings].map(
      ([id, { title = null, search = null, reproduced = 0, opened_pull = null }]) =>
        sql`(${id}, ${title}, ${search}, cast(${reproduced} as integer), cast(${opened_pull} as integer))`,
    );
    await sql`update runs set title = found.column2, search = found.column3, reproduced = found.column4,
      opened_pull = found.column5 from (values ${sql.join(rows)}) as found where runs.id = found.column1`.execute(db);
    after = last.id;
  }
}

/** Triggers keep the sums, so that no way of writing to the ledger can leave them behind. */
async function addSpending(db: Kysely<Tables>, isPostgres: boolean): Promise<void> {
  await sql`create table spending (
    unit text not null, at bigint not null, repository text not null, model text not null,
    usd double precision not null, calls bigint not null, unpriced_calls bigint not null,
    input_tokens bigint not null, output_tokens bigint not null,
    constraint spending_key primary key (unit, at, repository, model)
  )`.execute(db);

  const startOf = (unit: string): string =>
    isPostgres
      ? `cast(extract(epoch from date_trunc('${unit}', to_timestamp(at / 1000) at time zone 'UTC')) as bigint) * 1000`
      : `unixepoch(at / 1000, 'unixepoch', 'start of ${unit}') * 1000`;
  const terms = Object.entries({
    usd: "coalesce(usd, 0)",
    calls: "1",
    unpriced_calls: "case when usd is null then 1 else 0 end",
    input_tokens: "input_tokens",
    output_tokens: "output_tokens",
  });
  const count = (rows: string, sign = ""): string[] =>
    ["day", "month"].map(
      (unit) => `insert into spending
        select '${unit}', ${startOf(unit)}, repository, model, ${terms.map(([, term]) => `${sign}sum(${term})`)}
        from ${rows} where open = 0 group by 2, 3, 4 on conflict (unit, at, repository, model)
        do update set ${terms.map(([name]) => `${name} = spending.${name} + excluded.${name}`)};`,
    );
  const run = (text: string): Promise<unknown> => sql.raw(text).execute(db);
  for (const statement of count("ledger")) await run(statement);

  // PostgreSQL adds up a whole statement's rows, since rewriting one sum for each row of a transaction takes square time.
  const read = ["at", "repository", "model", "usd", "input_tokens", "output_tokens", "open"];
  const rowsOf = (side: string): string =>
    isPostgres ? `${side}_rows` : `(select ${read.map((name) => `${side}.${name} as ${name}`)})`;
  for (const [change, sides] of Object.entries({ insert: ["new"], update: ["old", "new"], delete: ["old"] })) {
    const name = `spending_on_${change}`;
    const trigger = `create trigger ${name} after ${change} on ledger`;
    const body = sides.flatMap((side) => count(rowsOf(side), side === "old" ? "-" : "")).join("\n");
    if (isPostgres) {
      const tables = sides.map((side) => `${side} table as ${rowsOf(side)}`).join(" ");
      await run(`create function ${name}() returns trigger language plpgsql as $$ begin ${body} return null; end $$`);
      await run(`${trigger} referencing ${tables} for each statement execute function ${name}()`);
    } else await run(`${trigger} for each row begin ${body} end`);
  }
}
