import { Kysely, SqliteDialect, sql } from "kysely";
import Database from "libsql";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Store } from "../../core/ports/store.js";
import { migrate, type Tables } from "./schema.js";
import { sqlStore } from "./store.js";

/** `file` may be `:memory:`. */
export async function sqliteStore(file: string): Promise<Store> {
  try {
    const database = new Database(file);
    database.exec("PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL");
    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
    // Kysely takes no lock for SQLite's migrations, and two commands may start on a new folder at once.
    await sql`begin immediate`.execute(db);
    await migrate(db).catch(async (error: unknown) => {
      await sql`rollback`.execute(db);
      throw error;
    });
    await sql`commit`.execute(db);
    return sqlStore(db);
  } catch (cause) {
    throw new ExplainedError(
      `The database ${file} cannot be opened: ${messageOf(cause)}, or set FIX_ME_DATA to another folder.`,
      { cause },
    );
  }
}
