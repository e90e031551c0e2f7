import { randomUUID } from "node:crypto";
import { type Kysely, sql, type Updateable } from "kysely";
import type { HeldRun } from "../../core/ports/store.js";
import { Interrupted, type Trigger } from "../../core/run.js";
import { balanceOf, ledgerColumns, statementOf } from "./ledger-rows.js";
import type { Tables } from "./schema.js";

export const LEASE_MS = 20_000;

export function heldRun<Cause extends Trigger>(db: Kysely<Tables>, run: Tables["runs"]): HeldRun<Cause> {
  const { id, generation, repository } = run;

  /** Every write starts here. It proves the lease, and in a transaction it takes the write lock before any read. */
  async function update(on: Kysely<Tables>, change: Updateable<Tables["runs"]> = {}): Promise<string | null> {
    const held = await on
      .updateTable("runs")
      .set({ held_until: Date.now() + LEASE_MS, ...change })
      .where((where) => where.and({ id, generation, state: "running" }))
      .returning("cancel_reason")
      .executeTakeFirst();
    if (!held) throw new Interrupted({ kind: "handed-over" });
    return held.cancel_reason;
  }

  return {
    id,
    trigger: JSON.parse(run.trigger),
    workedMs: run.worked_ms,

    append: (event) =>
      db.transaction().execute(async (tx) => {
        await update(tx);
        const position = sql<number>`(select coalesce(max(position), 0) + 1 from events where run = ${id})`;
        await tx
          .insertInto("events")
          .values({ run: id, position, path: event.path, event: JSON.stringify(event) })
          .execute();
      }),

    reserve: (decide) =>
      db.transaction().execute(async (tx) => {
        await update(tx);
        const decision = { ...decide(await balanceOf(tx, run)), id: randomUUID() };
        if (decision.entry) {
          const owner = { id: decision.id, run: id, generation, repository, at: Date.now(), open: 1 };
          await tx
            .insertInto("ledger")
            .values({ ...owner, ...ledgerColumns(decision.entry) })
            .execute();
        }
        return decision;
      }),

    // Needs no lease: the money was spent, whoever holds the run now.
    async settle(entryId, entry) {
      await db
        .updateTable("ledger")
        .set({ open: 0, ...ledgerColumns(entry) })
        .where("id", "=", entryId)
        .execute();
    },

    statement: () => statementOf(db, run),
    renew: (workedMs) => update(db, { worked_ms: Math.round(workedMs) }),

    async earlier(path) {
      const rows = await db
        .selectFrom("runs")
        .innerJoin("events", "events.run", "runs.id")
        .select("event")
        .where("repository", "=", repository)
        .where("issue", "=", run.issue)
        .where("path", "=", path)
        .where("runs.id", "!=", id)
        .orderBy("created_at")
        .execute();
      return rows.map(({ event }) => JSON.parse(event));
    },

    async follow(label) {
      await update(db, { label });
    },

    async finish(outcome) {
      await update(db, { state: "done", outcome });
    },

    async release(delayMs) {
      await update(db, { state: "queued", held_until: Date.now() + delayMs });
    },
  };
}
