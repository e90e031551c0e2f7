import { sql } from "kysely";
import { dataOf } from "../../core/journal/events.js";
import { readEvent } from "../../core/journal/read.js";
import type { Backlog } from "../../core/ports/backlog.js";
import { type GitHubTrigger, wasAsked } from "../../core/run.js";
import { type Database, DONE } from "./database.js";
import { REMOVED } from "./housekeeping.js";

/** Each failing CI job leaves a run, which may wait for the others. */
const RECENT_RUNS = 50;

export function backlog({ db, now }: Database): Backlog {
  return {
    async openQuestion({ repository, issue }) {
      const newestFirst = await db
        .selectFrom("runs")
        .select(["id", "trigger", "cancel_reason"])
        .where((where) => where.and({ repository, lane: "work", errand: 0 }))
        .where((where) => where.or({ issue, pull: issue }))
        .where(({ eb, fn }) => eb(fn.coalesce("pull", "issue"), "=", issue))
        .where(({ or, eb }) => or([eb("outcome", "is", null), eb("outcome", "!=", "ignored")]))
        .where("delivery", "is not", null)
        .orderBy("created_at", "desc")
        .limit(RECENT_RUNS)
        .execute();
      for (const run of newestFirst) {
        const trigger: GitHubTrigger = JSON.parse(run.trigger);
        // The ending is journalled before the question is posted, and so before any answer can come.
        const ends = await db
          .selectFrom("events")
          .select("event")
          .where((where) => where.and({ run: run.id, path: "end" }))
          .execute();
        const [result] = dataOf(
          ends.map(({ event }) => readEvent(event, `Run ${run.id}`)),
          "end",
        );
        if (result?.question && run.cancel_reason === null) return { ...result.question, trigger };
        // A repair answers no question.
        if (wasAsked(trigger)) break;
      }
      return null;
    },

    async isResuming({ repository, issue }) {
      const rows = await db
        .selectFrom("runs")
        .select("trigger")
        .where((where) => where.and({ repository, issue, lane: "work" }))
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
        .select(["kind", "trigger", "state", "held_until", "outage_of"])
        .where((where) => where.and({ repository, lane: "work" }))
        .where("state", "<>", DONE)
        .where("cancel_reason", "is", null)
        .where("delivery", "is not", null)
        .orderBy("created_at")
        .execute();
      return rows.map(({ kind, trigger, state, held_until, outage_of }) => ({
        kind: kind ?? "fix",
        trigger: JSON.parse(trigger),
        status: outage_of ? "parked" : state === "running" && held_until > now() ? "running" : "waiting",
      }));
    },

    async lastEnded(repository, outcomes, limit) {
      const lasts = db
        .selectFrom("runs")
        .select(({ fn }) => fn.max("created_at").as("at"))
        .where((where) => where.and({ repository, lane: "work" }))
        .where("kind", "in", ["fix", "follow-up"])
        .where("delivery", "is not", null)
        .where(sql`coalesce(outcome, '')`, "not in", ["ignored", "answered"])
        .groupBy(sql`coalesce(pull, issue)`);
      const rows = await db
        .selectFrom("runs")
        .select(["kind", "trigger", "outcome"])
        .where("repository", "=", repository)
        .where("created_at", "in", lasts)
        .where("delivery", "is not", null)
        .where("outcome", "in", outcomes)
        .where("cancel_reason", "is", null)
        .orderBy("created_at", "desc")
        .limit(limit)
        .execute();
      return rows.flatMap(({ kind, trigger, outcome }) =>
        outcomes
          .filter((each) => each === outcome)
          .map((status) => ({ kind: kind ?? "fix", trigger: JSON.parse(trigger), status })),
      );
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
