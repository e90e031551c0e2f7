import { type Kysely, type RawBuilder, type SqlBool, sql } from "kysely";
import {
  type Lane,
  LEASE_MS,
  QueueFull,
  type QueueLine,
  SAME_MOMENT_MS,
  SCANNED,
  type Store,
  UNASKED_KIND,
} from "../../core/ports/store.js";
import { type Database, DONE } from "./database.js";
import { claimedRun } from "./held-run.js";
import { anyHolder, hasNews, IS_HELD, obstacleTo } from "./parking.js";
import { newRun } from "./run-rows.js";
import type { Tables } from "./schema.js";

type Lanes = Pick<Store, "accept" | "ready" | "claim" | "attend" | "placeInQueue" | "unaskedToday">;

/** An installation whose quick jobs all wait out a rate limit must leave room for the others'. */
const MOST_IN_INTAKE = 4;

const IS_UNASKED = sql<SqlBool>`(coalesce(runs.kind, '') = ${sql.lit(UNASKED_KIND)})`;

function laneOf(line: QueueLine): Lane {
  return line === "intake" ? "intake" : "work";
}

/**
 * Whether the row `runs` may start. It waits for its issue's run under way, and for an older one that must come first:
 * in `intake` and `unasked` any, in `work` one that has begun.
 */
function isReady(line: QueueLine, now: number): RawBuilder<SqlBool> {
  const lane = laneOf(line);
  const belongs = {
    intake: sql`true`,
    work: sql`runs.cancel_reason is null and not ${IS_UNASKED} and not ${IS_HELD}`,
    unasked: sql`runs.cancel_reason is null and ${IS_UNASKED}`,
    held: sql`runs.cancel_reason is null and ${IS_HELD} and ${hasNews(now)}`,
    cancelled: sql`runs.cancel_reason is not null`,
  };
  const comesFirst = line === "intake" || line === "unasked" ? sql`true` : sql`other.has_turn = 1`;
  // A stranger's tests may never end, and a maintainer's run on that pull request must not wait for them.
  const matters =
    line === "work"
      ? sql`(coalesce(other.kind, '') <> ${sql.lit(UNASKED_KIND)} or other.cancel_reason is not null)`
      : sql`true`;
  return sql`runs.lane = ${lane} and ${belongs[line]}
    and runs.state <> ${DONE} and runs.held_until <= ${now} and not exists (
    select 1 from runs as other
    where other.repository = runs.repository and other.issue = runs.issue and other.lane = runs.lane
      and other.outcome is null and other.delivery is not null and ${matters}
      and ((other.state = 'running' and other.held_until > ${now}) or (other.created_at < runs.created_at and ${comesFirst}))
  )`;
}

/** Whether the sender's label has a run that is still going, or one labelling came both by webhook and by the scan. */
async function hasTwin(tx: Kysely<Tables>, run: Tables["runs"]): Promise<boolean> {
  const { repository, issue, label, sender } = run;
  const earlier = await tx
    .selectFrom("runs")
    .select(["delivery", "triggered_at", "state", "cancel_reason"])
    .where((where) => where.and({ repository, issue, sender }))
    .where(sql`lower(label)`, "=", sql`lower(${label})`)
    .execute();
  const wasScanned = ({ delivery }: Pick<typeof run, "delivery">): boolean => delivery?.startsWith(SCANNED) === true;
  return earlier.some(
    (other) =>
      (other.state !== "done" && other.cancel_reason === null) ||
      (wasScanned(other) !== wasScanned(run) && Math.abs(other.triggered_at - run.triggered_at) <= SAME_MOMENT_MS),
  );
}

/** The update locks the share, so that the limit holds however many accept at once. */
async function takeRoom(tx: Kysely<Tables>, installation: number, maxQueue: number): Promise<void> {
  const { room } = await tx
    .insertInto("shares")
    .values({ lane: "intake", installation, served: 0, room: -1 })
    .onConflict((conflict) => conflict.columns(["lane", "installation"]).doUpdateSet({ room: sql`shares.room - 1` }))
    .returning("room")
    .executeTakeFirstOrThrow();
  if (room >= 0) return;
  const { depth } = await tx
    .selectFrom("runs")
    .select(({ fn }) => fn.countAll<number>().as("depth"))
    .where("lane", "in", ["intake", "work"])
    .where("installation", "=", installation)
    .where("state", "<>", DONE)
    .executeTakeFirstOrThrow();
  if (depth > maxQueue) throw new QueueFull(maxQueue);
  // A small part at a time, so that a limit that is lowered soon binds.
  await tx
    .updateTable("shares")
    .set({ room: Math.min(100, Math.floor((maxQueue - depth) / 10)) })
    .where((where) => where.and({ lane: "intake", installation }))
    .execute();
}

/** How runs enter the lanes, and which of them may start. */
export function lanes(database: Database, maxQueue: number): Lanes {
  const { db, now, exclusively } = database;

  return {
    accept: (trigger) =>
      exclusively(trigger.repository, async (tx) => {
        const at = now();
        const arrival = sql<number>`(
          select case when max(created_at) >= ${at} then max(created_at) + 1 else ${at} end
          from runs where repository = ${trigger.repository}
        )`;
        const run = newRun(trigger, at);
        // The repeat gets a row too, so that resending it later still changes nothing.
        const repeat = trigger.kind === "label" && (await hasTwin(tx, run));
        const added = await tx
          .insertInto("runs")
          .values({ ...run, created_at: arrival, ...(repeat && { state: "done", outcome: "ignored" }) })
          .onConflict((conflict) => conflict.doNothing())
          .returning("id")
          .executeTakeFirst();
        if (added && !repeat) await takeRoom(tx, trigger.installation, maxQueue);
      }),

    async ready(line) {
      // That spares a look at every run in the queue, at each poll.
      if (line === "held" && !(await anyHolder(db))) return [];
      const next = sql<string>`(
        select id from runs where runs.installation = shares.installation and ${isReady(line, now())}
        order by created_at limit 1
      )`;
      const crowded = sql<number>`(
        select installation from runs where state = 'running' and held_until > ${now()}
        group by installation having count(case when lane = 'intake' then 1 end) >= ${MOST_IN_INTAKE}
      )`;
      return db
        .selectFrom("shares")
        .innerJoin("runs as head", (join) => join.on("head.id", "=", next))
        .select(["head.id", "head.generation"])
        .where("shares.lane", "=", laneOf(line))
        .$if(line === "intake", (query) => query.where("shares.installation", "not in", crowded))
        .$if(line !== "unasked", (query) => query.orderBy("shares.served"))
        .orderBy("head.created_at")
        .execute();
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
        // A stranger's push does not use up its installation's turn.
        if (row.kind !== UNASKED_KIND)
          await tx
            .updateTable("shares")
            .set({ served: sql`(select max(served) + 1 from shares)` })
            .where((where) => where.and({ lane: row.lane, installation }))
            .execute();
        return claimedRun(database, row, line === "held" ? await obstacleTo(tx, row) : null);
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

    async unaskedToday(repository) {
      const day = new Date(now()).setUTCHours(0, 0, 0, 0);
      const counted = (when: RawBuilder<unknown>) => sql<number>`count(case when ${when} then 1 end)`;
      return db
        .selectFrom("runs")
        .select([
          counted(sql`journal_bytes > 0 and created_at >= ${day}`).as("begun"),
          counted(sql`journal_bytes = 0 and state <> ${DONE} and cancel_reason is null`).as("waiting"),
        ])
        .where((where) => where.and({ repository, kind: UNASKED_KIND }))
        .where(({ or, eb }) => or([eb("created_at", ">=", day), eb("state", "<>", DONE)]))
        .executeTakeFirstOrThrow();
    },

    async placeInQueue(id) {
      const run = await db.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
      const rivals = db
        .selectFrom("runs")
        .where("lane", "=", "work")
        .where("state", "<>", DONE)
        .where("installation", "is not", null)
        .where(sql<SqlBool>`not ${IS_UNASKED}`)
        .select("id")
        .where("id", "!=", id)
        .where(({ or, eb }) => or([eb("state", "=", "running"), eb("held_until", "<=", now())]));
      const { slots } = await db
        .selectFrom("workers")
        .select(sql<number>`coalesce(sum(slots), 0)`.as("slots"))
        .where("alive_until", ">", now())
        .executeTakeFirstOrThrow();
      const busy = await rivals.limit(slots).execute();
      if (busy.length >= slots) return { startsNow: false };
      const onIssue = await rivals.where("repository", "=", run.repository).where("issue", "=", run.issue).execute();
      return { startsNow: onIssue.length === 0 };
    },
  };
}
