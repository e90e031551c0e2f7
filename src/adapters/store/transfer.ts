import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Kysely, sql } from "kysely";
import { ExplainedError } from "../../core/errors.js";
import { openPostgres } from "./postgres.js";
import type { Tables } from "./schema.js";
import { openSqlite, readSqlite } from "./sqlite.js";

type Table = keyof Tables;

const BATCH_ROWS = 200;

/** Copies an SQLite database into an empty PostgreSQL one, wholly or not at all. Gives the rows of each table. */
export async function transfer(file: string, url: string): Promise<Record<string, number>> {
  const folder = await mkdtemp(join(tmpdir(), "fix-me-migrate-"));
  try {
    // An older schema has to be migrated first, and that is done to a snapshot.
    const snapshot = join(folder, "fix-me.db");
    const original = await readSqlite(file);
    await sql`vacuum into ${snapshot}`.execute(original).finally(() => original.destroy());
    const source = await openSqlite(snapshot);
    return await copyAll(source.db, url).finally(source.close);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function copyAll(source: Kysely<Tables>, url: string): Promise<Record<string, number>> {
  const workers = await source.selectFrom("workers").selectAll().execute();
  if (workers.some(({ slots, alive_until }) => slots > 0 && alive_until > Date.now())) {
    throw new ExplainedError("Fix-Me is still at work on the SQLite database. Stop it, and try again in 20 seconds.");
  }
  const tables = (await source.introspection.getTables())
    .map(({ name }) => name as Table)
    // The target adds up its own `spending` as the ledger arrives.
    .filter((name) => name !== "workers" && name !== "spending");
  const target = await openPostgres(url);
  return target.db
    .transaction()
    .execute(async (tx) => {
      await sql`lock table ${sql.join(tables.map((name) => sql.table(name)))} in exclusive mode`.execute(tx);
      for (const table of tables) await refuseRows(tx, table);
      const copied: Record<string, number> = {};
      for (const table of tables) copied[table] = await copy(source, tx, table);
      return copied;
    })
    .finally(target.close);
}

async function refuseRows(target: Kysely<Tables>, table: Table): Promise<void> {
  if (!(await target.selectFrom(table).selectAll().limit(1).executeTakeFirst())) return;
  throw new ExplainedError(
    `The database at DATABASE_URL already holds Fix-Me's data (in "${table}"), so nothing was copied. Set DATABASE_URL to an empty database.`,
  );
}

async function copy(source: Kysely<Tables>, target: Kysely<Tables>, table: Table): Promise<number> {
  let copied = 0;
  for (let after = 0; ; ) {
    const { rows } = await sql<{ rowid: number } & Tables[Table]>`
      select rowid, * from ${sql.table(table)} where rowid > ${after} order by rowid limit ${BATCH_ROWS}
    `.execute(source);
    const last = rows.at(-1);
    if (!last) return copied;
    await target
      .insertInto(table)
      .values(rows.map(({ rowid, ...row }) => row))
      .execute();
    copied += rows.length;
    after = last.rowid;
  }
}
