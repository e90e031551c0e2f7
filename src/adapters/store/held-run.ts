import { randomUUID } from "node:crypto";
import { type Kysely, type RawBuilder, sql, type UpdateObject } from "kysely";
import { readEvent } from "../../core/journal/read.js";
import { endsWait, type Obstacle } from "../../core/patience.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import { type ClaimedRun, LEASE_MS } from "../../core/ports/store.js";
import { type GitHubTrigger, Interrupted, type Trigger, triagePath } from "../../core/run.js";
import type { Database } from "./database.js";
import { balanceOf, ledgerColumns, statementOf } from "./ledger-rows.js";
import { listingColumns, titleOfIssue } from "./listing.js";
import { endSuperseded, HOLDS, parkedColumns, resetHeld, UNPARKED, waitingFor } from "./parking.js";
import { patient } from "./patient.js";
import { columnsOf, ensureShare } from "./run-rows.js";
import type { Tables } from "./schema.js";
import { crowdAround, WOKEN, wakeWaiting } from "./turns.js";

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
    parked: run.outage_of && { of: run.outage_of, forMs: now() - (run.parked_at ?? now()) },
    hasWaitedItsTurn: run.notice !== null,

    append: (event) =>
      unflushed(async (tx) => {
        const text = JSON.stringify(event);
        await update(tx, {
          ...listingColumns(event),
          deaths: 0,
          journal_bytes: sql`journal_bytes + ${Buffer.byteLength(text)}`,
        });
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

    async earlier(path, given) {
      const issue = given ?? run.issue;
      const rows = await db
        .selectFrom("runs")
        .innerJoin("events", "events.run", "runs.id")
        .select("event")
        .where("repository", "=", repository)
        .where(({ and, or, eb }) =>
          issue === null
            ? and([eb("issue", "is", null), and({ "runs.kind": "reproduce", path })])
            : or([and({ issue, path }), and({ "runs.kind": "triage", path: triagePath(issue, path) })]),
        )
        // This alone lets the database look each run's events up by their key.
        .where("path", "in", issue === null ? [path] : [path, triagePath(issue, path)])
        .where("runs.id", "!=", id)
        .orderBy("created_at")
        .execute();
      return rows.map(({ event }) =>
        readEvent(event, issue === null ? "An earlier run" : `An earlier run on #${issue}`),
      );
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
        if (reason !== null) return reason;
        await endSuperseded(tx, run);
        await wakeWaiting(tx, repository);
        return null;
      }),

    async follow(label) {
      await update(db, { label });
    },

    finish: (outcome, { notice = null, job = null } = {}) =>
      exclusively(repository, async (tx) => {
        await update(tx, { state: "done", outcome, notice, kind: run.kind ?? job });
        if (run.lane === "work") await wakeWaiting(tx, repository);
      }),

    async release(delayMs) {
      await update(db, { state: "queued", held_until: Math.round(now() + delayMs) });
    },
  };
}

export function claimedRun(database: Database, run: Tables["runs"], heldBy: Obstacle | null): ClaimedRun {
  const { db, now, exclusively } = database;
  const held = heldRun<GitHubTrigger>(database, run);
  const update = fence(database, run);
  const requeued = { state: "queued", failures: 0, deaths: 0, worked_ms: run.worked_ms } as const;
  const unlessWoken = (delayMs: number, least: number = WOKEN.forRoom): RawBuilder<number> =>
    sql`case when woken >= ${least} then 0 else cast(${Math.round(now() + delayMs)} as bigint) end`;
  let waitsFor = run.outage_of;

  return patient(database, {
    ...held,
    failures: run.failures,
    deaths: run.deaths,
    heldBy,

    async append(event) {
      await held.append(event);
      if (!waitsFor || !endsWait(event.kind, waitsFor)) return;
      await exclusively(HOLDS, async (tx) => {
        await resetHeld(tx, run.id);
        await update(tx, UNPARKED);
      });
      waitsFor = null;
    },

    async fail(delayMs) {
      const failed = { state: "queued", failures: run.failures + 1, holds: 0 } as const;
      await update(db, { ...failed, held_until: Math.round(now() + delayMs) });
    },

    async leave(disposition) {
      switch (disposition.kind) {
        case "done":
          return held.finish(disposition.outcome, disposition);
        case "later": {
          const { delayMs, notice = run.notice } = disposition;
          return void (await update(db, { ...requeued, ...UNPARKED, notice, held_until: unlessWoken(delayMs) }));
        }
        case "parked":
          return exclusively(HOLDS, async (tx) => {
            await update(tx, {
              ...requeued,
              ...(await parkedColumns(tx, run.id, disposition, now())),
              worked_ms: Math.round(disposition.workedMs),
              held_until: unlessWoken(disposition.delayMs, WOKEN.onPurpose),
            });
          });
        case "held": {
          const { obstacle, told, delayMs, limitMs } = disposition;
          const parked_at = run.parked_at ?? now();
          return void (await update(db, {
            ...requeued,
            ...waitingFor(obstacle),
            ...(!told && { told: null }),
            parked_at,
            expires_at: Math.round(parked_at + limitMs),
            held_until: unlessWoken(delayMs),
          }));
        }
        case "work":
          return db.transaction().execute(async (tx) => {
            const { trigger, job, isErrand = false } = disposition;
            const moved = { ...columnsOf(trigger), lane: "work", errand: Number(isErrand), held_until: 0 } as const;
            await update(tx, { ...requeued, ...UNPARKED, ...titleOfIssue(trigger), ...moved, kind: job });
            await ensureShare(tx, "work", trigger.installation);
          });
      }
    },
  });
}
