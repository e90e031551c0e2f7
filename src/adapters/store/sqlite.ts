import { CompiledQuery, type Driver, Kysely, SqliteDialect, sql } from "kysely";
import Libsql from "libsql";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Store } from "../../core/ports/store.js";
import type { Database } from "./database.js";
import { migrate } from "./migrations.js";
import type { Tables } from "./schema.js";
import { sqlStore } from "./store.js";

/** Each transaction takes the write lock first. One that began by reading could not wait for it. */
class ImmediateDialect extends SqliteDialect {
  override createDriver(): Driver {
    const driver = super.createDriver();
    driver.beginTransaction = async (connection) => {
      await connection.executeQuery(CompiledQuery.raw("begin immediate"));
    };
    return driver;
  }
}

/** `file` may be `:memory:`. */
export async function sqliteStore(file: string): Promise<Store> {
  return sqlStore(await openSqlite(file));
}

export async function openSqlite(file: string): Promise<Database> {
  try {
    const database = new Libsql(file);
    database.exec("PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL");
    const db = new Kysely<Tables>({ dialect: new ImmediateDialect({ database }) });
    // Kysely takes no lock for SQLite's migrations, and two commands may start on a new folder at once.
    await sql`begin immediate`.execute(db);
    await migrate(db).catch(async (error: unknown) => {
      await sql`rollback`.execute(db);
      throw error;
    });
    await sql`commit`.execute(db);
    return {
      db,
      now: () => Date.now(),
      exclusively: (_, work) => db.transaction().execute(work),
      close: () => db.destroy(),
    };
  } catch (cause) {
    throw new ExplainedError(
      `The database ${file} cannot be opened: ${messageOf(cause)}, or set FIX_ME_DATA to another folder.`,
      { cause },
    );
  }
}
