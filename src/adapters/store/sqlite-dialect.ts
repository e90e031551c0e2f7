import { type Driver, type SqliteDatabase, SqliteDialect } from "kysely";
import type Libsql from "libsql";
import { LRUCache } from "lru-cache";

const WRITE = /^(insert|update|delete)\b/;

/**
 * Kysely on libsql. Only `exec` may wait for the write lock: libsql leaves a prepared statement active when its wait
 * times out, and the connection then commits nothing more.
 */
export class LibsqlDialect extends SqliteDialect {
  constructor(private readonly database: Libsql.Database) {
    super({ database: adapted(database) });
  }

  override createDriver(): Driver {
    const driver = super.createDriver();
    // The write lock comes first: a transaction that began by reading could not wait for it.
    driver.beginTransaction = async () => void this.database.exec("begin immediate");
    driver.rollbackTransaction = async () => rollBack(this.database);
    return driver;
  }
}

function adapted(database: Libsql.Database): SqliteDatabase {
  // Preparing a statement takes longer than running it.
  const statements = new LRUCache<string, Libsql.Statement>({ max: 200, memoMethod: (text) => database.prepare(text) });
  return {
    prepare(text) {
      const statement = statements.memo(text);
      if (database.inTransaction || !WRITE.test(text)) return statement;
      return {
        reader: statement.reader,
        all: (parameters) => locked(database, () => statement.all(parameters)),
        run: (parameters) => locked(database, () => statement.run(parameters)),
        iterate: (parameters) => locked(database, () => statement.all(parameters)).values(),
      };
    },
    get inTransaction(): boolean {
      return database.inTransaction;
    },
    close(): void {
      statements.clear();
      database.close();
    },
  };
}

function locked<Result>(database: Libsql.Database, write: () => Result): Result {
  database.exec("begin immediate");
  try {
    const result = write();
    database.exec("commit");
    return result;
  } catch (error) {
    rollBack(database);
    throw error;
  }
}

/** After a full disk SQLite has rolled back by itself, and a second rollback's error would hide that one. */
function rollBack(database: Libsql.Database): void {
  if (database.inTransaction) database.exec("rollback");
}
