import { dataOf } from "../../core/journal/events.js";
import { readEvent } from "../../core/journal/read.js";
import type { Backlog } from "../../core/ports/backlog.js";
import type { Database } from "./database.js";

export function backlog({ db }: Database): Backlog {
  return {
    async openQuestion({ repository, issue }) {
      const latest = await db
        .selectFrom("runs")
        .select(["id", "trigger", "cancel_reason"])
        .where((where) => where.and({ repository, lane: "work", errand: 0 }))
        .where((where) => where.or({ issue, pull: issue }))
        .where(({ eb, fn }) => eb(fn.coalesce("pull", "issue"), "=", issue))
        .where(({ or, eb }) => or([eb("outcome", "is", null), eb("outcome", "!=", "ignored")]))
        .where("delivery", "is not", null)
        .orderBy("created_at", "desc")
        .limit(1)
        .executeTakeFirst();
      if (!latest || latest.cancel_reason !== null) return null;
      // The ending is journalled before the question is posted, and so before any answer can come.
      const ends = await db
        .selectFrom("events")
        .select("event")
        .where((where) => where.and({ run: latest.id, path: "end" }))
        .execute();
      const [result] = dataOf(
        ends.map(({ event }) => readEvent(event, `Run ${latest.id}`)),
        "end",
      );
      return result?.question ? { ...result.question, trigger: JSON.parse(latest.trigger) } : null;
    },
  };
}
