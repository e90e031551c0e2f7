import { type Kysely, type RawBuilder, type SqlBool, sql } from "kysely";
import { type Lane, LEASE_MS, type Line, type Store } from "../../core/ports/store.js";
import { type Database, DONE } from "./database.js";
import { claimedRun } from "./held-run.js";
import { ensureShare, newRun } from "./run-rows.js";
import type { Tables } from "./schema.js";

type Lanes = Pick<Store, "accept" | "ready" | "claim" | "attend" | "placeInQueue">;

function laneOf(line: Line): Lane {
  return line === "cancelled" ? "work" : line;
}

/**
 * Whether the row `runs` may start. It waits for its issue's run under way, and for an older one that must come first:
 * in `intake` any, in `work` one that has begun.
 */
function isReady(line: Line, now: number): RawBuilder<SqlBool> {
  const lane = laneOf(line);
  const belongs = {
    intake: sql`true`,
    work: sql`runs.cancel_reason is null`,
    cancelled: sql`runs.cancel_reason is not null`,
  };
  const comesFirst = lane === "intake" ? sql`true` : sql`other.has_turn = 1`;
  return sql`runs.lane = ${lane} and ${belongs[line]}
    and runs.state <> ${DONE} and runs.held_until <= ${now} and not exists (
    select 1 from runs as other
    where other.repository = runs.repository and other.issue = runs.issue and other.lane = runs.lane
      and other.outcome is null and other.delivery is not null
      and ((other.state = 'running' and other.held_until > ${now}) or (other.created_at < runs.created_at and ${comesFirst}))
  )`;
}

async function hasTwin(tx: Kysely<Tables>, { repository, issue, label, sender }: Tables["runs"]): Promise<boolean> {
  const twin = await tx
    .selectFrom("runs")
    .select("id")
    .where((where) => where.and({ repository, issue, label, sender }))
    .where("state", "!=", "done")
    .where("cancel_reason", "is", null)
    .executeTakeFirst();
  return twin !== undefined;
}

/** How runs enter the lanes, and which of them may start. */
export function lanes(database: Database): Lanes {
  const { db, now, exclusively } = database;

  return {
    accept: (trigger) =>
      exclusively(trigger.repository, async (tx) => {
        const { latest } = await tx
          .selectFrom("runs")
          .select(({ fn }) => fn.max<number | null>("created_at").as("latest"))
          .where("repository", "=", trigger.repository)
          .executeTakeFirstOrThrow();
        const run = newRun(trigger, Math.max(now(), (latest ?? 0) + 1));
        // The repeat gets a row too, so that resending it later still changes nothing.
        const repeat = trigger.kind === "label" && (await hasTwin(tx, run));
        await tx
          .insertInto("runs")
          .values(repeat ? { ...run, state: "done", outcome: "ignored" } : run)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        await ensureShare(tx, "intake", trigger.installation);
      }),

    async ready(line) {
      const lane = laneOf(line);
      const at = now();
      const next = sql<string>`(
        select id from runs where runs.installation = shares.installation and ${isReady(line, at)}
        order by created_at limit 1
      )`;
      const heads = await db
        .selectFrom("shares")
        .innerJoin("runs as head", (join) => join.on("head.id", "=", next))
        .select(["head.id", "head.generation", "shares.installation"])
        .where("shares.lane", "=", lane)
        .orderBy("shares.served_at")
        .orderBy("head.created_at")
        .execute();
      if (heads.length === 0) return [];
      const running = await db
        .selectFrom("runs")
        .select(["installation", "lane"])
        .where("state", "=", "running")
        .where("held_until", ">", at)
        .execute();
      const underWay = (installation: number): number =>
        running.filter((run) => run.lane === lane && run.installation === installation).length;
      return heads
        .map(({ id, generation, installation }) => ({ id, generation, underWay: underWay(installation) }))
        .sort((a, b) => a.underWay - b.underWay);
    },

    async claim(line, id) {
      const run = await db
        .selectFrom("runs")
        .select(["repository", "installation"])
        .where("id", "=", id)
        .executeTakeFirst();
      if (!run || run.installation === null) return null;
      const { repository, installation } = run;
      return exclusively(repository, async (tx) => {
        const row = await tx
          .updateTable("runs")
          .set({
            state: "running",
            generation: sql`generation + 1`,
            deaths: sql`case when state = 'running' then deaths + 1 else deaths end`,
            held_until: now() + LEASE_MS,
            woken: 0,
          })
          .where("id", "=", id)
          .where(isReady(line, now()))
          .returningAll()
          .executeTakeFirst();
        if (!row) return null;
        await tx
          .updateTable("shares")
          .set({ served_at: now() })
          .where((where) => where.and({ lane: row.lane, installation }))
          .execute();
        return claimedRun(database, row);
      });
    },

    async attend(id, slots) {
      const presence = { slots, alive_until: now() + LEASE_MS };
      await db.deleteFrom("workers").where("alive_until", "<=", now()).execute();
      await db
        .insertInto("workers")
        .values({ id, ...presence })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(presence))
        .execute();
    },

    async placeInQueue(id) {
      const run = await db.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
      const count = (when: RawBuilder<unknown>): RawBuilder<number> => sql`count(case when ${when} then 1 end)`;
      const wantsSlot = sql`(state = 'running' or held_until <= ${now()})`;
      const { ahead, busy, onIssue, slots } = await db
        .selectFrom("runs")
        .select([
          count(sql`created_at <= ${run.created_at}`).as("ahead"),
          count(wantsSlot).as("busy"),
          count(sql`${wantsSlot} and repository = ${run.repository} and issue = ${run.issue}`).as("onIssue"),
          sql<number>`(select coalesce(sum(slots), 0) from workers where alive_until > ${now()})`.as("slots"),
        ])
        .where("lane", "=", "work")
        .where("state", "<>", DONE)
        .where("installation", "is not", null)
        .where("id", "!=", id)
        .executeTakeFirstOrThrow();
      return { ahead, startsNow: onIssue === 0 && busy < slots };
    },
  };
}
