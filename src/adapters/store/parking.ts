import { type Kysely, type RawBuilder, type SqlBool, sql } from "kysely";
import type { Obstacle } from "../../core/patience.js";
import { type Parking, type Store, SUSPECT_MS } from "../../core/ports/store.js";
import type { Trigger } from "../../core/run.js";
import { type Database, DONE } from "./database.js";
import type { Tables } from "./schema.js";
import { AWAKE } from "./turns.js";

// Of the runs that wait for one thing, one is the holder: it alone tries again, and it holds back the rest.
// A hold is only a mark on that run's row, so it cannot outlive the run.

type Run = Tables["runs"];

/** No repository has this key, so its lock is taken only by those who choose a holder. */
export const HOLDS = "(holds)";

export const UNPARKED = {
  expires_at: null,
  outage: null,
  outage_of: null,
  told: null,
  parked_at: null,
  holds: 0,
  tried: 0,
} as const;

/**
 * Whether the row `holder` holds back the row `runs`. A fault in the settings holds only the runs that have met that
 * very fault, since a command's options may avoid it. A run that has its turn has its settings too.
 */
const COVERS = sql<SqlBool>`holder.holds = 1 and holder.state <> ${DONE} and holder.cancel_reason is null
  and holder.id <> runs.id and runs.errand = 0 and (
    holder.outage_of in ('provider', 'github', 'sandbox', 'disk')
    or (holder.outage_of = 'installation' and holder.installation = runs.installation)
    or (holder.repository = runs.repository
      and (holder.outage_of <> 'settings' or (runs.has_turn = 0 and runs.outage = holder.outage)))
  )`;

function hasHolder(that: RawBuilder<unknown> = sql`true`): RawBuilder<SqlBool> {
  return sql`exists (select 1 from runs as holder where ${COVERS} and ${that})`;
}

/** A holder is never held, so two cannot wait for each other. */
export const IS_HELD = sql<SqlBool>`(runs.holds = 0 and ${hasHolder()})`;

/** Whether a run that is held has yet to say what for, or has waited as long as it may. */
export function hasNews(now: number): RawBuilder<SqlBool> {
  return sql`(runs.parked_at is null or runs.expires_at <= ${now} or not ${hasHolder(sql`holder.told = runs.told`)})`;
}

export async function anyHolder(db: Kysely<Tables>): Promise<boolean> {
  const { rows } = await sql`select 1 from runs where holds = 1 and state <> ${DONE} limit 1`.execute(db);
  return rows.length > 0;
}

function holdersOf(id: string): RawBuilder<Pick<Run, "id" | "outage" | "outage_of">> {
  return sql`select holder.id, holder.outage, holder.outage_of from runs, runs as holder
    where runs.id = ${id} and ${COVERS} order by holder.parked_at`;
}

export async function obstacleTo(tx: Kysely<Tables>, { id }: Run): Promise<Obstacle | null> {
  const [holder] = (await holdersOf(id).execute(tx)).rows;
  return holder?.outage ? JSON.parse(holder.outage) : null;
}

/** The columns of a run that waits for this. `told` leaves out a provider's words, which differ at every try. */
export function waitingFor(obstacle: Obstacle): Pick<Run, "outage" | "outage_of" | "told"> {
  const { of, needsMending, message, detail } = obstacle;
  const told = JSON.stringify(of === "settings" ? [message, detail] : [of, needsMending]);
  return { outage: JSON.stringify(obstacle), outage_of: of, told };
}

/** The columns of a run that has itself met an outage. It becomes the holder, unless there is one or it is the cause. */
export async function parkedColumns(
  tx: Kysely<Tables>,
  id: string,
  { obstacle, delayMs }: Parking,
  now: number,
): Promise<Partial<Run>> {
  const run = await tx.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const waiting = waitingFor(obstacle);
  // Who holds it back depends on what it has met. With settings that forbid it to start, it is ahead of nobody in line.
  if (obstacle.of === "settings")
    await tx
      .updateTable("runs")
      .set({ outage: waiting.outage, ...(!run.has_turn && { cap_usd: null }) })
      .where("id", "=", id)
      .execute();
  const parked = { ...waiting, parked_at: run.parked_at ?? now, tried: 1 };
  const alone = { ...parked, holds: 0, told: null };
  if (run.lane !== "work" || run.errand || run.cancel_reason !== null) return alone;
  if ((await holdersOf(id).execute(tx)).rows.some(({ outage_of }) => outage_of === obstacle.of)) return alone;

  const isSuspect = run.tried && run.outage_of === obstacle.of && now - parked.parked_at >= SUSPECT_MS;
  if (!isSuspect || obstacle.of === "settings") return { ...parked, holds: 1 };
  // Its hold was lifted, and it still fails.
  if (!run.holds) return alone;
  const scout = await scoutFor(tx, run);
  if (!scout) return { ...parked, holds: 1 };
  await tx
    .updateTable("runs")
    .set({ ...waiting, holds: 1, parked_at: scout.parked_at ?? now, held_until: Math.round(now + delayMs) })
    .where((where) => where.and({ id: scout.id, state: "queued" }))
    .execute();
  return alone;
}

/**
 * A run to try in the holder's place, in case that one fails for a reason of its own. Two failing runs speak for
 * their repository, so a real outage does not start the whole queue one by one.
 */
async function scoutFor(tx: Kysely<Tables>, holder: Run): Promise<Pick<Run, "id" | "parked_at"> | undefined> {
  const { rows } = await sql<Pick<Run, "id" | "parked_at">>`select id, parked_at from runs
    where lane = 'work' and state = 'queued' and delivery is not null and cancel_reason is null and tried = 0
      and holds = 0 and ${hasHolder(sql`holder.id = ${holder.id}`)}
      and repository not in (
        select repository from runs where state <> ${DONE} and lane = 'work' and tried = 1
        group by repository having count(*) > 1
      )
      and not exists (
        select 1 from runs as other where other.repository = runs.repository and other.issue = runs.issue
          and other.state <> ${DONE} and other.id <> runs.id
      )
    order by case when repository = ${holder.repository} then 1 else 0 end, created_at limit 1`.execute(tx);
  return rows[0];
}

/** The runs that were only held back by this one start counting afresh, should they be held again. */
export async function resetHeld(tx: Kysely<Tables>, holder: string): Promise<void> {
  await sql`update runs set parked_at = null where lane = 'work' and state <> ${DONE} and parked_at is not null
    and tried = 0 and holds = 0 and ${hasHolder(sql`holder.id = ${holder}`)}`.execute(tx);
}

/**
 * A command that starts on an issue does what an earlier label asked for. Left to wait for its settings, the label's
 * run would write over the command's result.
 */
export async function endSuperseded(tx: Kysely<Tables>, run: Run): Promise<void> {
  const kindOf = ({ trigger }: Pick<Run, "trigger">): Trigger["kind"] => JSON.parse(trigger).kind;
  if (kindOf(run) !== "comment") return;
  const { repository, issue } = run;
  const parked = await tx
    .selectFrom("runs")
    .select(["id", "trigger"])
    .where((where) => where.and({ repository, issue, state: "queued", outage_of: "settings", has_turn: 0 }))
    .where("created_at", "<", run.created_at)
    .execute();
  for (const { id } of parked.filter((each) => kindOf(each) === "label"))
    await tx.updateTable("runs").set({ state: "done", outcome: "ignored" }).where("id", "=", id).execute();
}

export function revival({ db }: Database): Pick<Store, "reviveRepository" | "reviveIssue"> {
  const parkedIn = (repository: string) =>
    db
      .updateTable("runs")
      .set(AWAKE)
      .where((where) => where.and({ repository, lane: "work" }))
      .where("state", "<>", DONE)
      .where("cancel_reason", "is", null)
      .where("parked_at", "is not", null);

  return {
    async reviveRepository(repository) {
      await parkedIn(repository).where("outage_of", "in", ["settings", "repository", "registry"]).execute();
    },

    async reviveIssue(repository, issue, ofAnyKind = false) {
      const parked = parkedIn(repository)
        .where("issue", "=", issue)
        .$if(!ofAnyKind, (query) => query.where(sql`coalesce(kind, 'fix')`, "in", ["fix", "follow-up"]));
      const revived = await parked.returning("id").execute();
      for (const { id } of revived) {
        for (const holder of (await holdersOf(id).execute(db)).rows)
          await db.updateTable("runs").set(AWAKE).where("id", "=", holder.id).execute();
      }
      return revived.length > 0;
    },
  };
}
