import { pathToFileURL } from "node:url";
import { Kysely, sql } from "kysely";
import Libsql from "libsql";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Store } from "../../core/ports/store.js";
import type { Database } from "./database.js";
import { migrate, refuseNewer } from "./migrations.js";
import type { Tables } from "./schema.js";
import { LibsqlDialect } from "./sqlite-dialect.js";
import { sqliteReader } from "./sqlite-reader.js";
import { sqlStore } from "./store.js";

/** `file` may be `:memory:`. */
export async function sqliteStore(file: string, maxQueue?: number): Promise<Store> {
  return sqlStore(await openSqlite(file), maxQueue);
}

export async function openSqlite(file: string): Promise<Database> {
  const { db, database } = await connect(file, file, async (db) => {
    await refuseNewer(db);
    await sql`pragma journal_mode = wal`.execute(db);
    // Kysely takes no lock for SQLite's migrations, and two commands may start on a new folder at once.
    await sql`begin immediate`.execute(db);
    await migrate(db).catch(async (error: unknown) => {
      await sql`rollback`.execute(db);
      throw error;
    });
    await sql`commit`.execute(db);
  });
  const reader = file === ":memory:" ? db : sqliteReader(file);
  return {
    db,
    reader,
    now: () => Date.now(),
    exclusively: (_, work) => db.transaction().execute(work),
    unflushed: (work) =>
      db.connection().execute((connection) => {
        database.exec("pragma synchronous = normal");
        return connection
          .transaction()
          .execute(work)
          .finally(() => database.exec("pragma synchronous = full"));
      }),
    isOutage: (error) => error instanceof Libsql.SqliteError && /^SQLITE_(FULL|BUSY|IOERR)/.test(error.code),
    erase: async () => void (await sql`pragma wal_checkpoint(truncate)`.execute(db)),
    async close() {
      if (reader !== db) await reader.destroy();
      await db.destroy();
    },
  };
}

/** As it is, with no migration. */
export async function readSqlite(file: string): Promise<Kysely<Tables>> {
  return (await connect(file, `${pathToFileURL(file)}?mode=ro`, refuseNewer)).db;
}

async function connect(
  file: string,
  address: string,
  prepare: (db: Kysely<Tables>) => Promise<void>,
): Promise<{ db: Kysely<Tables>; database: Libsql.Database }> {
  try {
    const database = new Libsql(address);
    database.exec("pragma busy_timeout = 10000; pragma secure_delete = on");
    const db = new Kysely<Tables>({ dialect: new LibsqlDialect(database) });
    await prepare(db);
    return { db, database };
  } catch (cause) {
    const advice = cause instanceof ExplainedError ? "" : ". Check the file, its permissions and the free disk space";
    throw new ExplainedError(
      `The database ${file} cannot be opened: ${messageOf(cause)}${advice}, or set FIX_ME_DATA to another folder.`,
      { cause },
    );
  }
}
