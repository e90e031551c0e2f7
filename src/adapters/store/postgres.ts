import { Kysely, PostgresDialect, PostgresQueryCompiler, type QueryCompiler, sql } from "kysely";
import pg from "pg";
import type { Store } from "../../core/ports/store.js";
import type { Database } from "./database.js";
import { migrate, refuseNewer } from "./migrations.js";
import { cannotOpen, dropSilentConnections, isOutage, openPool } from "./postgres-pool.js";
import type { Tables } from "./schema.js";
import { sqlStore } from "./store.js";

const CLOCK_CHECK_MS = 10_000;

/** PostgreSQL's text cannot hold a NUL. JSON escapes it, so only names and labels are ever changed. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);
  }
}

class Dialect extends PostgresDialect {
  override createQueryCompiler(): QueryCompiler {
    return new Compiler();
  }
}

function connect(url: string, max = 8): { pool: pg.Pool; db: Kysely<Tables> } {
  // Times, counts and sums all fit a number, and pg would hand them over as strings.
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = openPool(url, { max, types });
  return { pool, db: new Kysely<Tables>({ dialect: new Dialect({ pool }) }) };
}

/** How far the server's clock is ahead of this machine's. The slower the answer, the greater the doubt. */
function skewOf(db: Kysely<Tables>): Promise<{ skew: number; doubt: number }> {
  return db.connection().execute(async (connection) => {
    const asked = Date.now();
    const { at } = await connection
      .selectNoFrom(sql<number>`extract(epoch from clock_timestamp()) * 1000`.as("at"))
      .executeTakeFirstOrThrow();
    const doubt = (Date.now() - asked) / 2;
    return { skew: Math.round(at - asked - doubt), doubt };
  });
}

export async function postgresStore(url: string, maxQueue?: number): Promise<Store> {
  return sqlStore(await openPostgres(url), maxQueue);
}

export async function openPostgres(url: string): Promise<Database> {
  const { pool, db } = connect(url);
  let { skew } = await migrate(db)
    .then(() => skewOf(db))
    .catch(async (cause: unknown) => {
      await db.destroy();
      throw cannotOpen(cause);
    });
  const reading = connect(url, 2);
  for (const each of [pool, reading.pool]) dropSilentConnections(each);
  const clockCheck = setInterval(async () => {
    const measured = await skewOf(db).catch(() => null);
    if (measured && Math.abs(measured.skew - skew) > measured.doubt) skew = measured.skew;
  }, CLOCK_CHECK_MS).unref();

  return {
    db,
    reader: reading.db,
    now: () => Date.now() + skew,
    isOutage,
    erase: async () => {},
    // Only at this level does a statement see what was written while its transaction waited for the lock.
    exclusively: (key, work) =>
      db
        .transaction()
        .setIsolationLevel("read committed")
        .execute(async (tx) => {
          await sql`select pg_advisory_xact_lock(hashtextextended(${key}, 0))`.execute(tx);
          return work(tx);
        }),
    // It is flushed all the same: a worker outlives its server's crash, and would go on past what was lost.
    unflushed: (work) => db.transaction().execute(work),
    async close(): Promise<void> {
      clearInterval(clockCheck);
      await Promise.all([db.destroy(), reading.db.destroy()]);
    },
  };
}

/** The server's name and version. Nothing is written. */
export async function inspectPostgres(url: string): Promise<string> {
  const { db } = connect(url);
  try {
    await refuseNewer(db);
    const { version } = await db
      .selectNoFrom(sql<string>`current_setting('server_version')`.as("version"))
      .executeTakeFirstOrThrow();
    return `PostgreSQL ${Number.parseInt(version, 10)}`;
  } catch (cause) {
    throw cannotOpen(cause);
  } finally {
    await db.destroy();
  }
}
