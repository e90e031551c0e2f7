import { randomUUID } from "node:crypto";
import { type Kysely, sql, type UpdateObject } from "kysely";
import { type ClaimedRun, type HeldRun, LEASE_MS } from "../../core/ports/store.js";
import { type GitHubTrigger, Interrupted, type Trigger } from "../../core/run.js";
import type { Database } from "./database.js";
import { balanceOf, ledgerColumns, statementOf } from "./ledger-rows.js";
import { patient } from "./patient.js";
import { columnsOf, ensureShare } from "./run-rows.js";
import type { Tables } from "./schema.js";
import { crowdAround, wakeWaiting } from "./turns.js";

type Update = (
  on: Kysely<Tables>,
  change?: UpdateObject<Tables, "runs">,
) => Promise<Pick<Tables["runs"], "cancel_reason" | "has_turn">>;

/** Every write starts with this update, which proves the lease and extends it. */
function fence({ now }: Database, { id, generation }: Tables["runs"]): Update {
  return async (on, change) => {
    const held = await on
      .updateTable("runs")
      .set({ held_until: now() + LEASE_MS, ...change })
      .where((where) => where.and({ id, generation, state: "running" }))
      .returning(["cancel_reason", "has_turn"])
      .executeTakeFirst();
    if (!held) throw new Interrupted({ kind: "handed-over" });
    return held;
  };
}

export function heldRun<Cause extends Trigger>(database: Database, run: Tables["runs"]): HeldRun<Cause> {
  const { db, now, exclusively, unflushed } = database;
  const { id, generation, repository } = run;
  const update = fence(database, run);
  /** Reservations that may or may not have been written. No call was made under them. */
  const doubtful: string[] = [];

  return {
    id,
    trigger: JSON.parse(run.trigger),
    workedMs: run.worked_ms,

    append: (event) =>
      unflushed(async (tx) => {
        const text = JSON.stringify(event);
        await update(tx, { deaths: 0, journal_bytes: sql`journal_bytes + ${Buffer.byteLength(text)}` });
        const position = sql<number>`(select coalesce(max(position), 0) + 1 from events where run = ${id})`;
        await tx
          .insertInto("events")
          .values({ run: id, position, path: event.path, event: text })
          // An outage may have swallowed the news that an earlier try got through.
          .onConflict((conflict) => conflict.columns(["run", "path"]).doNothing())
          .execute();
      }),

    reserve(decide) {
      const entryId = randomUUID();
      return exclusively(repository, async (tx) => {
        await update(tx);
        if (doubtful.length > 0) await tx.deleteFrom("ledger").where("id", "in", doubtful).execute();
        const decision = { ...decide(await balanceOf(tx, run, now())), id: entryId };
        if (decision.entry) {
          const owner = { id: entryId, run: id, generation, repository, at: now(), open: 1 };
          await tx
            .insertInto("ledger")
            .values({ ...owner, ...ledgerColumns(decision.entry) })
            .execute();
        }
        return decision;
      }).catch((error: unknown) => {
        doubtful.push(entryId);
        throw error;
      });
    },

    // Needs no lease: the money was spent, whoever holds the run now. If this is lost, the reservation stands.
    settle: (entryId, entry) =>
      unflushed(async (tx) => {
        await tx
          .updateTable("ledger")
          .set({ open: 0, ...ledgerColumns(entry) })
          .where("id", "=", entryId)
          .execute();
      }),

    statement: () => statementOf(db, run, now()),

    async renew(workedMs) {
      const held = await update(db, { worked_ms: Math.round(workedMs) });
      return run.lane === "work" ? held.cancel_reason : null;
    },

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

    async remarks() {
      const rows = await db.selectFrom("remarks").select("content").where("run", "=", id).orderBy("position").execute();
      return rows.map(({ content }) => JSON.parse(content));
    },

    takeTurn: ({ capUsd, opensPullRequest }, whyWait) =>
      exclusively(repository, async (tx) => {
        if ((await update(tx)).has_turn) return null;
        const reason = whyWait(await crowdAround(tx, run, now()));
        await update(tx, { cap_usd: capUsd, opens_pull: Number(opensPullRequest), has_turn: Number(reason === null) });
        if (reason === null) await wakeWaiting(tx, repository);
        return reason;
      }),

    async follow(label) {
      await update(db, { label });
    },

    finish: (outcome) =>
      exclusively(repository, async (tx) => {
        await update(tx, { state: "done", outcome });
        if (run.lane === "work") await wakeWaiting(tx, repository);
      }),

    async release(delayMs) {
      await update(db, { state: "queued", held_until: Math.round(now() + delayMs) });
    },
  };
}

export function claimedRun(database: Database, run: Tables["runs"]): ClaimedRun {
  const { db, now } = database;
  const held = heldRun<GitHubTrigger>(database, run);
  const update = fence(database, run);
  const requeued = { state: "queued", failures: 0, deaths: 0, worked_ms: run.worked_ms } as const;

  return patient(database, {
    ...held,
    failures: run.failures,
    deaths: run.deaths,

    async fail(delayMs) {
      await update(db, { state: "queued", failures: run.failures + 1, held_until: Math.round(now() + delayMs) });
    },

    async leave(disposition) {
      switch (disposition.kind) {
        case "done":
          return held.finish(disposition.outcome);
        case "later": {
          const until = Math.round(now() + disposition.delayMs);
          const held_until = sql<number>`case when woken = 1 then 0 else cast(${until} as bigint) end`;
          return void (await update(db, { ...requeued, held_until }));
        }
        case "work":
          return db.transaction().execute(async (tx) => {
            const { trigger } = disposition;
            await update(tx, { ...requeued, ...columnsOf(trigger), lane: "work", held_until: 0 });
            await ensureShare(tx, "work", trigger.installation);
          });
      }
    },
  });
}
