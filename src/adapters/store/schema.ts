import { type Kysely, type Migration, Migrator } from "kysely";
import { ExplainedError } from "../../core/errors.js";

/** Times are milliseconds since the epoch; flags are 0 or 1. */
export interface Tables {
  runs: {
    id: string;
    delivery: string | null;
    installation: number | null;
    repository: string;
    issue: number | null;
    label: string | null;
    sender: string | null;
    trigger: string;
    triggered_at: number;
    created_at: number;
    state: "queued" | "running" | "done";
    outcome: string | null;
    cancel_reason: string | null;
    /** Rises with each claim, so that a replaced worker's writes can be told from its successor's. */
    generation: number;
    /** No worker may claim the run before this: the end of its lease, or of a delay. */
    held_until: number;
    worked_ms: number;
  };
  events: { run: string; position: number; path: string; event: string };
  ledger: {
    id: string;
    run: string;
    generation: number;
    repository: string;
    at: number;
    open: number;
    path: string;
    agent: string;
    model: string;
    usd: number | null;
    input_tokens: number;
    output_tokens: number;
    cached_tokens: number;
    ms: number;
    estimated: number;
  };
  /** A row for each repository. One that only the command line has tuned has no appointment. */
  tunings: {
    repository: string;
    installation: number | null;
    schedule: string | null;
    due_at: number | null;
    generation: number;
    held_until: number;
  };
  tuned: { repository: string; format: number; version: number; content: string };
  tuning_notes: { repository: string; key: string; format: number; content: string };
}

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
};

export async function migrate(db: Kysely<Tables>): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  const { error } = await migrator.migrateToLatest();
  if (error instanceof Error && error.message.startsWith("corrupted migrations")) {
    throw new ExplainedError("a newer Fix-Me wrote it. Upgrade Fix-Me", { cause: error });
  }
  if (error) throw error;
}
