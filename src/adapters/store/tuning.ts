import { type Kysely, sql, type Updateable } from "kysely";
import { ExplainedError } from "../../core/errors.js";
import { readEventLeniently } from "../../core/journal/read.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import { LEASE_MS } from "../../core/ports/store.js";
import type { FinishedRun, HeldTuning, TuningStore } from "../../core/ports/tuning-store.js";
import { type CommandLineTrigger, Interrupted } from "../../core/run.js";
import type { Database } from "./database.js";
import { balanceOf, entriesOf } from "./ledger-rows.js";
import type { Tables } from "./schema.js";

/** Of tuned values and of what tunings keep. A row in another format is passed over. */
export const TUNING_FORMAT = 1;

/** People type a repository's name with any capitals, so tuned values are kept under one spelling. */
export const tunedAs = (repository: string): string => repository.toLowerCase();

/** The ledger adds up days and months by repository, so trials are booked under a name that no repository can have. */
export const trialsOf = (repository: string): string => `${repository} (tuning)`;

export function tuningStore(
  database: Database,
  begin: (trigger: CommandLineTrigger, bookedTo: string) => Promise<HeldRun>,
): TuningStore {
  const { db } = database;

  async function hasRuns(): Promise<boolean> {
    const run = await db
      .selectFrom("runs")
      .select("id")
      .where("state", "in", ["queued", "running"])
      .where("delivery", "is not", null)
      .where(({ or, eb }) => or([eb("state", "=", "running"), eb("held_until", "<=", database.now())]))
      .limit(1)
      .executeTakeFirst();
    return run !== undefined;
  }

  /** Takes the lease, if nobody has it and the row still fits `dueBy`. */
  function take(repository: string, dueBy: number | null): Promise<Tables["tunings"] | undefined> {
    const now = database.now();
    return db
      .updateTable("tunings")
      .set((set) => ({ generation: set("generation", "+", 1), held_until: now + LEASE_MS }))
      .where("repository", "=", repository)
      .where("held_until", "<=", now)
      .$if(dueBy !== null, (query) => query.where("due_at", "<=", dueBy))
      .returningAll()
      .executeTakeFirst();
  }

  return {
    hasRuns,

    async versions(repository) {
      const rows = await db
        .selectFrom("tuned")
        .select("content")
        .where((where) => where.and({ repository: tunedAs(repository), format: TUNING_FORMAT }))
        .orderBy("version")
        .execute();
      return rows.map(({ content }) => JSON.parse(content));
    },

    async addVersion(repository, tuned) {
      const key = { repository: tunedAs(repository), format: TUNING_FORMAT, version: tuned.version };
      const added = await db
        .insertInto("tuned")
        .values({ ...key, content: JSON.stringify(tuned) })
        .onConflict((conflict) => conflict.doNothing())
        .returning("version")
        .executeTakeFirst();
      if (!added) throw new ExplainedError(`The tuned values of ${repository} changed meanwhile. Try again.`);
    },

    async appoint({ repository, installation }, { schedule, dueAt }) {
      const due_at = sql<number | null>`case when tunings.schedule = ${schedule} then tunings.due_at else ${dueAt} end`;
      await db
        .insertInto("tunings")
        .values({ repository, installation, schedule, due_at: dueAt, generation: 0, held_until: 0 })
        .onConflict((conflict) => conflict.column("repository").doUpdateSet({ installation, schedule, due_at }))
        .execute();
    },

    async claimDue() {
      const now = database.now();
      const due = await db
        .selectFrom("tunings")
        .select("repository")
        .where("due_at", "<=", now)
        .where("held_until", "<=", now)
        .orderBy("due_at")
        .limit(1)
        .executeTakeFirst();
      const row = due && !(await hasRuns()) && (await take(due.repository, now));
      if (!row || row.installation === null || row.schedule === null) return null;
      return { ...(await heldTuning(database, row)), installation: row.installation, schedule: row.schedule };
    },

    async hold(repository) {
      await db
        .insertInto("tunings")
        .values({ repository, generation: 0, held_until: 0 })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      const row = await take(repository, null);
      return row ? heldTuning(database, row) : null;
    },

    finishedRuns: (repository, limit) => finishedRuns(db, repository, limit),
    beginTrial: (repository) => begin({ kind: "command-line", repository, issue: null }, trialsOf(repository)),
    monthUsd: async (repository) =>
      (await balanceOf(db, { id: "", repository: trialsOf(repository), issue: null }, database.now())).committed
        .monthUsd,
  };
}

async function heldTuning({ db, now }: Database, { repository, generation }: Tables["tunings"]): Promise<HeldTuning> {
  async function update(on: Kysely<Tables>, change: Updateable<Tables["tunings"]>): Promise<boolean> {
    const held = await on
      .updateTable("tunings")
      .set(change)
      .where((where) => where.and({ repository, generation }))
      .returning("repository")
      .executeTakeFirst();
    return held !== undefined;
  }

  async function renew(on: Kysely<Tables>): Promise<void> {
    if (!(await update(on, { held_until: now() + LEASE_MS }))) throw new Interrupted({ kind: "handed-over" });
  }

  return {
    repository,
    github: await db.selectFrom("repositories").select(["id", "name"]).where("key", "=", repository).executeTakeFirst(),
    renew: () => renew(db),

    async recall(key) {
      const row = await db
        .selectFrom("tuning_notes")
        .select("content")
        .where((where) => where.and({ repository, key, format: TUNING_FORMAT }))
        .executeTakeFirst();
      return JSON.parse(row?.content ?? "null");
    },

    keep: (key, value) =>
      db.transaction().execute(async (tx) => {
        await renew(tx);
        const note = { format: TUNING_FORMAT, content: JSON.stringify(value) };
        await tx
          .insertInto("tuning_notes")
          .values({ repository, key, ...note })
          .onConflict((conflict) => conflict.columns(["repository", "key"]).doUpdateSet(note))
          .execute();
      }),

    async release(next) {
      const appointment = next && { schedule: next.schedule, due_at: next.dueAt };
      // A heartbeat that is already on its way must not take the lease back.
      await update(db, { held_until: 0, generation: generation + 1, ...appointment });
    },
  };
}

async function finishedRuns(db: Kysely<Tables>, repository: string, limit: number): Promise<FinishedRun[]> {
  const rows = await db
    .selectFrom("runs")
    .innerJoin("events as began", (join) => join.onRef("began.run", "=", "runs.id").on("began.path", "=", "start"))
    .innerJoin("events as ended", (join) => join.onRef("ended.run", "=", "runs.id").on("ended.path", "=", "end"))
    .select(["runs.id", "runs.issue", "began.event as start", "ended.event as end"])
    .where("runs.repository", "=", repository)
    .where("runs.kind", "=", "fix")
    .orderBy("runs.created_at", "desc")
    .limit(limit)
    .execute();
  const runs = rows.reverse().map(async ({ id, issue, ...row }) => {
    const [start, end] = [row.start, row.end].map((line) => readEventLeniently(line, `Run ${id}`));
    // One damaged journal must not stop a repository's tuning for good.
    return start?.kind === "start" && end?.kind === "end"
      ? [{ issue, start, end, entries: await entriesOf(db, id) }]
      : [];
  });
  return (await Promise.all(runs)).flat();
}
