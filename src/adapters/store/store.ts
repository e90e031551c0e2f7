import { randomUUID } from "node:crypto";
import type { Kysely } from "kysely";
import type { HeldRun, Store } from "../../core/ports/store.js";
import type { CommandLineTrigger, GitHubTrigger, Trigger } from "../../core/run.js";
import { heldRun, LEASE_MS } from "./held-run.js";
import type { Tables } from "./schema.js";
import { tuningStore } from "./tuning.js";

function newRun(trigger: Trigger): Tables["runs"] {
  const event = trigger.kind === "command-line" ? null : trigger;
  const now = Date.now();
  return {
    id: randomUUID(),
    delivery: event?.delivery ?? null,
    installation: event?.installation ?? null,
    repository: trigger.repository,
    issue: trigger.issue,
    label: event?.kind === "label" ? event.label : null,
    sender: event?.sender ?? null,
    trigger: JSON.stringify(trigger),
    triggered_at: event?.at ?? now,
    created_at: now,
    state: "queued",
    outcome: null,
    cancel_reason: null,
    generation: 0,
    held_until: 0,
    worked_ms: 0,
  };
}

/** The runs table is the queue. */
export function sqlStore(db: Kysely<Tables>): Store {
  async function begin(trigger: CommandLineTrigger, repository = trigger.repository): Promise<HeldRun> {
    const row: Tables["runs"] = { ...newRun(trigger), repository, state: "running", held_until: Date.now() + LEASE_MS };
    await db.insertInto("runs").values(row).execute();
    return heldRun(db, row);
  }

  return {
    begin,
    tuning: tuningStore(db, begin),

    accept: (trigger) =>
      db.transaction().execute(async (tx) => {
        const run = newRun(trigger);
        await tx
          .insertInto("runs")
          .values(run)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        if (trigger.kind !== "label") return;
        const twin = tx
          .selectFrom("runs")
          .select("id")
          .where((where) =>
            where.and({ repository: run.repository, issue: run.issue, label: run.label, sender: run.sender }),
          )
          .where("id", "!=", run.id)
          .where("state", "!=", "done")
          .where("cancel_reason", "is", null);
        // The repeat keeps its row, so that resending it later still changes nothing.
        await tx
          .updateTable("runs")
          .set({ state: "done", outcome: "ignored" })
          .where("id", "=", run.id)
          .where(({ exists }) => exists(twin))
          .execute();
      }),

    async claim() {
      const now = Date.now();
      const next = db
        .selectFrom("runs as run")
        .select("run.id")
        .where("run.state", "in", ["queued", "running"])
        .where("run.delivery", "is not", null)
        .where("run.held_until", "<=", now)
        .where(({ not, exists, selectFrom }) =>
          not(
            exists(
              selectFrom("runs as other")
                .select("other.id")
                .whereRef("other.repository", "=", "run.repository")
                .whereRef("other.issue", "=", "run.issue")
                .where("other.state", "=", "running")
                .where("other.held_until", ">", now),
            ),
          ),
        )
        .orderBy("run.created_at")
        .limit(1);
      const row = await db
        .updateTable("runs")
        .set((set) => ({ state: "running", generation: set("generation", "+", 1), held_until: now + LEASE_MS }))
        .where("id", "=", next)
        .returningAll()
        .executeTakeFirst();
      return row ? { ...heldRun<GitHubTrigger>(db, row), claims: row.generation } : null;
    },

    async cancel({ at, reason, ...scope }) {
      await db
        .updateTable("runs")
        .set({ cancel_reason: reason })
        .where((where) => where.and(scope))
        .where("state", "!=", "done")
        .where("cancel_reason", "is", null)
        .where("triggered_at", "<=", at)
        .execute();
    },

    async events(run) {
      const rows = await db.selectFrom("events").select("event").where("run", "=", run).orderBy("position").execute();
      return rows.map(({ event }) => JSON.parse(event));
    },

    close: () => db.destroy(),
  };
}
