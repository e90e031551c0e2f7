import { DEFAULT_MIGRATION_TABLE, type Kysely, type Migration, Migrator, sql } from "kysely";
import { ExplainedError } from "../../core/errors.js";
import { addListings } from "./migration-006.js";
import type { Tables } from "./schema.js";

/** Only ever added to: a database that a release has written must open in every later one. */
const MIGRATIONS: Record<string, Migration> = {
  "001": {
    async up({ schema }: Kysely<unknown>): Promise<void> {
      await schema
        .createTable("runs")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("delivery", "text", (column) => column.unique())
        .addColumn("installation", "bigint")
        .addColumn("repository", "text", (column) => column.notNull())
        .addColumn("issue", "integer")
        .addColumn("label", "text")
        .addColumn("sender", "text")
        .addColumn("trigger", "text", (column) => column.notNull())
        .addColumn("triggered_at", "bigint", (column) => column.notNull())
        .addColumn("created_at", "bigint", (column) => column.notNull())
        .addColumn("state", "text", (column) => column.notNull())
        .addColumn("outcome", "text")
        .addColumn("cancel_reason", "text")
        .addColumn("generation", "integer", (column) => column.notNull())
        .addColumn("held_until", "bigint", (column) => column.notNull())
        .addColumn("worked_ms", "bigint", (column) => column.notNull())
        .execute();
      await schema.createIndex("runs_by_state").on("runs").columns(["state", "created_at"]).execute();
      await schema.createIndex("runs_by_issue").on("runs").columns(["repository", "issue"]).execute();
      await schema
        .createTable("events")
        .addColumn("run", "text", (column) => column.notNull())
        .addColumn("position", "integer", (column) => column.notNull())
        .addColumn("path", "text", (column) => column.notNull())
        .addColumn("event", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("events_key", ["run", "position"])
        .addUniqueConstraint("events_path", ["run", "path"])
        .execute();
      await schema
        .createTable("ledger")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("run", "text", (column) => column.notNull())
        .addColumn("generation", "integer", (column) => column.notNull())
        .addColumn("repository", "text", (column) => column.notNull())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("open", "integer", (column) => column.notNull())
        .addColumn("path", "text", (column) => column.notNull())
        .addColumn("agent", "text", (column) => column.notNull())
        .addColumn("model", "text", (column) => column.notNull())
        .addColumn("usd", "double precision")
        .addColumn("input_tokens", "integer", (column) => column.notNull())
        .addColumn("output_tokens", "integer", (column) => column.notNull())
        .addColumn("cached_tokens", "integer", (column) => column.notNull())
        .addColumn("ms", "integer", (column) => column.notNull())
        .addColumn("estimated", "integer", (column) => column.notNull())
        .execute();
      await schema.createIndex("ledger_by_time").on("ledger").columns(["repository", "at"]).execute();
      await schema.createIndex("ledger_by_run").on("ledger").column("run").execute();
    },
  },
  "002": {
    async up({ schema }: Kysely<unknown>): Promise<void> {
      await schema
        .createTable("tunings")
        .addColumn("repository", "text", (column) => column.primaryKey())
        .addColumn("installation", "bigint")
        .addColumn("schedule", "text")
        .addColumn("due_at", "bigint")
        .addColumn("generation", "integer", (column) => column.notNull())
        .addColumn("held_until", "bigint", (column) => column.notNull())
        .execute();
      await schema
        .createTable("tuned")
        .addColumn("repository", "text", (column) => column.notNull())
        .addColumn("format", "integer", (column) => column.notNull())
        .addColumn("version", "integer", (column) => column.notNull())
        .addColumn("content", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("tuned_key", ["repository", "format", "version"])
        .execute();
      await schema
        .createTable("tuning_notes")
        .addColumn("repository", "text", (column) => column.notNull())
        .addColumn("key", "text", (column) => column.notNull())
        .addColumn("format", "integer", (column) => column.notNull())
        .addColumn("content", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("tuning_notes_key", ["repository", "key"])
        .execute();
    },
  },
  "003": {
    async up(db: Kysely<unknown>): Promise<void> {
      const { schema } = db;
      const runs = schema.alterTable("runs");
      await runs.addColumn("lane", "text", (column) => column.notNull().defaultTo("work")).execute();
      await runs.addColumn("pull", "integer").execute();
      await runs.addColumn("cap_usd", "double precision").execute();
      await runs.addColumn("journal_bytes", "bigint", (column) => column.notNull().defaultTo(0)).execute();
      for (const name of ["failures", "deaths", "woken", "opens_pull", "has_turn"]) {
        await runs.addColumn(name, "integer", (column) => column.notNull().defaultTo(0)).execute();
      }
      await sql`create index runs_waiting on runs (lane, installation, created_at, held_until)
        where state <> 'done'`.execute(db);
      await sql`create index runs_unfinished on runs (repository, lane, created_at) where state <> 'done'`.execute(db);
      await sql`create index runs_cancelled on runs (lane, installation, created_at)
        where state <> 'done' and cancel_reason is not null`.execute(db);
      await schema.createIndex("runs_by_lane").on("runs").columns(["lane", "created_at"]).execute();
      await schema.createIndex("ledger_by_day").on("ledger").column("at").execute();
      await schema.createIndex("runs_by_arrival").on("runs").columns(["repository", "created_at"]).execute();
      await schema.createIndex("runs_by_pull").on("runs").columns(["repository", "pull"]).execute();
      await schema
        .createTable("shares")
        .addColumn("lane", "text", (column) => column.notNull())
        .addColumn("installation", "bigint", (column) => column.notNull())
        .addColumn("served", "bigint", (column) => column.notNull())
        .addColumn("room", "integer", (column) => column.notNull())
        .addPrimaryKeyConstraint("shares_key", ["lane", "installation"])
        .execute();
      await sql`update runs set lane = 'intake' where state <> 'done' and delivery is not null`.execute(db);
      await sql`insert into shares select distinct lane, installation, 0, 0 from runs where lane = 'intake'`.execute(
        db,
      );
      await schema
        .createTable("workers")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("slots", "integer", (column) => column.notNull())
        .addColumn("alive_until", "bigint", (column) => column.notNull())
        .execute();
      await schema
        .createTable("remarks")
        .addColumn("run", "text", (column) => column.notNull())
        .addColumn("id", "bigint", (column) => column.notNull())
        .addColumn("position", "integer", (column) => column.notNull())
        .addColumn("content", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("remarks_key", ["run", "id"])
        .execute();
      await schema
        .createTable("pull_requests")
        .addColumn("repository", "text", (column) => column.notNull())
        .addColumn("number", "integer", (column) => column.notNull())
        .addColumn("issue", "integer", (column) => column.notNull())
        .addColumn("state", "text", (column) => column.notNull())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addPrimaryKeyConstraint("pull_requests_key", ["repository", "number"])
        .execute();
      await schema
        .createTable("purges")
        .addColumn("repository", "text", (column) => column.primaryKey())
        .addColumn("at", "bigint", (column) => column.notNull())
        .execute();
    },
  },
  // Rows that are already there stay as they are: a name becomes the key of the repository that is seen with it.
  "004": {
    async up({ schema }: Kysely<unknown>): Promise<void> {
      await schema
        .createTable("repositories")
        .addColumn("id", "bigint", (column) => column.primaryKey())
        .addColumn("key", "text", (column) => column.notNull().unique())
        .addColumn("name", "text", (column) => column.notNull())
        .addColumn("named_at", "bigint", (column) => column.notNull())
        .addColumn("installation", "bigint")
        .execute();
    },
  },
  "005": {
    async up(db: Kysely<unknown>): Promise<void> {
      const runs = db.schema.alterTable("runs");
      for (const name of ["outage", "outage_of", "told", "kind"]) await runs.addColumn(name, "text").execute();
      for (const name of ["parked_at", "expires_at"]) await runs.addColumn(name, "bigint").execute();
      for (const name of ["errand", "tried", "holds"]) {
        await runs.addColumn(name, "integer", (column) => column.notNull().defaultTo(0)).execute();
      }
      await sql`update runs set kind = case when pull is null then 'fix' else 'follow-up' end where lane = 'work'`.execute(
        db,
      );
      await sql`create index runs_holding on runs (holds) where holds = 1 and state <> 'done'`.execute(db);
    },
  },
  "006": { up: addListings },
};

/** Only reads. */
export async function refuseNewer(db: Kysely<Tables>): Promise<void> {
  const tables = await db.introspection.getTables({ withInternalKyselyTables: true });
  if (!tables.some(({ name }) => name === DEFAULT_MIGRATION_TABLE)) return;
  const { rows } = await sql<{ name: string }>`select name from ${sql.table(DEFAULT_MIGRATION_TABLE)}`.execute(db);
  if (rows.some(({ name }) => !(name in MIGRATIONS)))
    throw new ExplainedError("a newer Fix-Me wrote it. Upgrade Fix-Me");
}

export async function migrate(db: Kysely<Tables>): Promise<void> {
  await refuseNewer(db);
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateToLatest();
  if (error) throw error;
}
