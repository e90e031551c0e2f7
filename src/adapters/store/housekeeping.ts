import { type Kysely, sql } from "kysely";
import type { Housekeeping } from "../../core/ports/housekeeping.js";
import { type Database, DONE } from "./database.js";
import type { Tables } from "./schema.js";
import { trialsOf, tunedAs } from "./tuning.js";

export const REMOVED = "the repository was removed from the App";

const KEPT_PATHS = ["start", "end"];

export function housekeeping({ db, now, exclusively, erase }: Database): Housekeeping {
  async function thin(run: string): Promise<void> {
    await db.deleteFrom("events").where("run", "=", run).where("path", "not in", KEPT_PATHS).execute();
    await db.deleteFrom("remarks").where("run", "=", run).execute();
    await db.updateTable("runs").set({ journal_bytes: 0 }).where("id", "=", run).execute();
  }

  return {
    async purge(scope) {
      // A delivery can come late, when the repository is already served through a new installation.
      const known = await db
        .selectFrom("runs")
        .select("repository")
        .distinct()
        .where((where) => where.and(scope))
        .where(sql<boolean>`not exists (
          select 1 from runs as later
          where later.repository = runs.repository and later.created_at > runs.created_at and later.installation is not null
        )`)
        .execute();
      for (const { repository } of known) await exclusively(repository, (tx) => purge(tx, repository, now()));
      await erase();
    },

    async purgedSince(at) {
      const rows = await db
        .selectFrom("purges")
        .select("repository")
        .where("at", ">=", at)
        .where(
          sql<boolean>`not exists (select 1 from runs where runs.repository = purges.repository and runs.created_at > purges.at)`,
        )
        .execute();
      return rows.map(({ repository }) => repository);
    },

    async thinJournals({ before, bytes }) {
      const whole = await db
        .selectFrom("runs")
        .select(["id", "state", "created_at", "journal_bytes"])
        .where("journal_bytes", ">", 0)
        .orderBy("created_at", "desc")
        .execute();
      let total = 0;
      const unwanted = whole.filter(({ state, created_at, journal_bytes }) => {
        total += journal_bytes;
        return state === "done" && (total > bytes || created_at < before);
      });
      for (const { id } of unwanted) await thin(id);
      return unwanted.length;
    },

    async labelledAt(repository, label) {
      const rows = await db
        .selectFrom("runs")
        .select(({ fn }) => ["issue", fn.max<number>("triggered_at").as("at")])
        .where("repository", "=", repository)
        .where(sql`lower(label)`, "=", sql`lower(${label})`)
        .groupBy("issue")
        .execute();
      return new Map(rows.map(({ issue, at }) => [issue ?? 0, at]));
    },
  };
}

/** The rows of runs stay, without their text: the ledger hangs on them, and they keep old deliveries from counting again. */
async function purge(tx: Kysely<Tables>, repository: string, at: number): Promise<void> {
  const names = [repository, trialsOf(repository)];
  const runs = tx.selectFrom("runs").where("repository", "in", names);
  // A new generation takes the lease from whoever is at work.
  await tx
    .updateTable("runs")
    .set({ state: "done", outcome: "cancelled", cancel_reason: REMOVED, generation: sql`generation + 1` })
    .where("repository", "in", names)
    .where("state", "<>", DONE)
    .execute();
  for (const table of ["events", "remarks"] as const)
    await tx.deleteFrom(table).where("run", "in", runs.select("id")).execute();
  for (const { id, trigger } of await runs.select(["id", "trigger"]).execute()) {
    const bare = JSON.stringify(JSON.parse(trigger), withoutText);
    await tx
      .updateTable("runs")
      .set({ trigger: bare, title: null, search: null, notice: null, journal_bytes: 0 })
      .where("id", "=", id)
      .execute();
  }
  await tx.deleteFrom("tuned").where("repository", "=", tunedAs(repository)).execute();
  for (const table of ["tunings", "tuning_notes"] as const)
    await tx.deleteFrom(table).where("repository", "=", repository).execute();
  await tx
    .insertInto("purges")
    .values({ repository, at })
    .onConflict((conflict) => conflict.column("repository").doUpdateSet({ at }))
    .execute();
}

function withoutText(key: string, value: unknown): unknown {
  return ["title", "body", "text", "command"].includes(key) ? "" : value;
}
