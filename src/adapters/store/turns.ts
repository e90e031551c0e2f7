import { type Kysely, sql } from "kysely";
import type { Crowd } from "../../core/ports/held-run.js";
import { DONE } from "./database.js";
import { balanceOf } from "./ledger-rows.js";
import type { Tables } from "./schema.js";

/** Why a run was woken, weakest first. That there may be room is no news to one that then meets an outage. */
export const WOKEN = { forRoom: 1, onPurpose: 2 } as const;

/** A run that backs off after a failure sleeps on. One that is being looked at just now will not go to sleep. */
export const AWAKE = {
  woken: WOKEN.onPurpose,
  held_until: sql<number>`case when state = 'queued' and failures = 0 then 0 else held_until end`,
};

/**
 * Wakes only the oldest run of each size: if that one must go on waiting, so must the rest.
 * If it may start, it wakes the next. One that waits out an outage sleeps on.
 */
export async function wakeWaiting(tx: Kysely<Tables>, repository: string): Promise<void> {
  const waiting = tx
    .selectFrom("runs")
    .where((where) => where.and({ repository, lane: "work", has_turn: 0, tried: 0, holds: 0 }))
    .where("state", "<>", DONE)
    .where(({ or, eb }) => or([eb("cap_usd", "is not", null), eb("held_until", ">", 0)]));
  const oldest = waiting.select(({ fn }) => fn.min("created_at").as("first")).groupBy(["cap_usd", "opens_pull"]);
  await tx
    .updateTable("runs")
    .set({ ...AWAKE, woken: sql`case when woken = 0 then ${sql.lit(WOKEN.forRoom)} else woken end` })
    .where("repository", "=", repository)
    .where("created_at", "in", oldest)
    .execute();
}

export async function crowdAround(tx: Kysely<Tables>, run: Tables["runs"], now: number): Promise<Crowd> {
  const others = await tx
    .selectFrom("runs")
    .select(["has_turn", "opens_pull", "created_at", "cancel_reason"])
    .select(sql<number>`cap_usd`.as("capUsd"))
    .select(sql<number>`(select coalesce(sum(usd), 0) from ledger where ledger.run = runs.id)`.as("spentUsd"))
    .where("repository", "=", run.repository)
    .where("state", "<>", DONE)
    .where("cap_usd", "is not", null)
    .where("delivery", "is not", null)
    .where("id", "!=", run.id)
    .orderBy("created_at")
    .execute();
  const started = others.filter((other) => other.has_turn);
  const setAside = started.reduce((total, { capUsd, spentUsd }) => total + Math.max(0, capUsd - spentUsd), 0);
  const { committed } = await balanceOf(tx, run, now);
  const { open } = await tx
    .selectFrom("pull_requests")
    .select(({ fn }) => fn.countAll<number>().as("open"))
    .where((where) => where.and({ repository: run.repository, state: "open" }))
    .executeTakeFirstOrThrow();
  return {
    promisedDayUsd: committed.dayUsd + setAside,
    promisedMonthUsd: committed.monthUsd + setAside,
    pullRequests: open + started.filter((other) => other.opens_pull).length,
    ahead: others
      .filter((other) => !other.has_turn && other.cancel_reason === null && other.created_at < run.created_at)
      .map(({ capUsd, opens_pull }) => ({ capUsd, opensPullRequest: opens_pull === 1 })),
  };
}
