import { sql } from "kysely";
import type { Backlog } from "../../core/ports/backlog.js";
import { type Database, DONE } from "./database.js";
import { REMOVED } from "./housekeeping.js";
import { questions } from "./questions.js";

/** Whether the row is that of a run whose ending is, or will be, its issue's or its pull request's outcome. */
const HAS_OUTCOME = sql<boolean>`lane = 'work' and delivery is not null
  and kind in ('fix', 'follow-up', 'reproduce', 'compare') and coalesce(outcome, '') not in ('ignored', 'answered')`;
const PLACE = sql<number>`coalesce(pull, issue)`;

export function backlog(database: Database): Backlog {
  const { db, now } = database;
  return {
    ...questions(database),

    async isResuming({ repository, issue }) {
      const rows = await db
        .selectFrom("runs")
        .select("trigger")
        .where((where) => where.and({ repository, issue, lane: "work", kind: "fix" }))
        .where("state", "<>", DONE)
        .where("cancel_reason", "is", null)
        // Its last comment may already be asking for a retry.
        .where(sql<boolean>`not exists (select 1 from events where run = runs.id and path = 'end')`)
        .execute();
      return rows.some(({ trigger }) => JSON.parse(trigger).resumes !== undefined);
    },

    async hasFollowedUp({ repository, issue: pull }) {
      const runs = db
        .selectFrom("runs")
        .select("id")
        .where((where) => where.and({ repository, pull, kind: "follow-up" }));
      return (await runs.limit(1).execute()).length > 0;
    },

    async unfinished(repository) {
      const rows = await db
        .selectFrom("runs")
        .select(["id", "kind", "trigger", "state", "held_until", "outage_of"])
        .where((where) => where.and({ repository, lane: "work" }))
        .where("state", "<>", DONE)
        .where("cancel_reason", "is", null)
        .where("delivery", "is not", null)
        .orderBy("created_at")
        .execute();
      return rows.map(({ id, kind, trigger, state, held_until, outage_of }) => ({
        id,
        kind: kind ?? "fix",
        trigger: JSON.parse(trigger),
        status: outage_of ? "parked" : state === "running" && held_until > now() ? "running" : "waiting",
      }));
    },

    async lastEnded(repository, outcomes, limit) {
      const lasts = db
        .selectFrom("runs")
        .select(({ fn }) => fn.max("created_at").as("at"))
        .where("repository", "=", repository)
        .where(HAS_OUTCOME)
        .groupBy(PLACE);
      const rows = await db
        .selectFrom("runs")
        .select(["id", "kind", "trigger", "outcome"])
        .where("repository", "=", repository)
        .where("created_at", "in", lasts)
        .where("delivery", "is not", null)
        .where("outcome", "in", outcomes)
        .where("cancel_reason", "is", null)
        .orderBy("created_at", "desc")
        .limit(limit)
        .execute();
      return rows.flatMap(({ id, kind, trigger, outcome }) =>
        outcomes
          .filter((each) => each === outcome)
          .map((status) => ({ id, kind: kind ?? "fix", trigger: JSON.parse(trigger), status })),
      );
    },

    async isSuperseded(id) {
      const run = await db
        .selectFrom("runs")
        .select(["repository", "created_at", PLACE.as("place")])
        .where("id", "=", id)
        .executeTakeFirst();
      if (!run) return false;
      const later = db
        .selectFrom("runs")
        .select("id")
        .where("repository", "=", run.repository)
        .where("created_at", ">", run.created_at)
        .where(PLACE, "=", run.place)
        .where(HAS_OUTCOME);
      return (await later.limit(1).execute()).length > 0;
    },

    async cutOff(repository) {
      const rows = await db
        .selectFrom("runs")
        .select(["id", "trigger"])
        .where((where) => where.and({ repository, lane: "work", cancel_reason: REMOVED }))
        .where("kind", "in", ["fix", "follow-up"])
        .where("delivery", "is not", null)
        .where(sql<boolean>`not exists (
          select 1 from runs as later
          where later.repository = runs.repository and later.issue = runs.issue and later.lane = 'work' and later.errand = 0
            and later.created_at > runs.created_at and coalesce(later.cancel_reason, '') <> ${REMOVED}
        )`)
        .execute();
      return rows.map(({ id, trigger }) => ({ id, trigger: JSON.parse(trigger) }));
    },

    async wasPushedAfter({ repository, issue }, at) {
      const rows = await db
        .selectFrom("runs")
        .select("trigger")
        .where((where) => where.and({ repository, issue }))
        .where("triggered_at", ">", at)
        .execute();
      return rows.some(({ trigger }) => JSON.parse(trigger).kind === "pull-push");
    },
  };
}
