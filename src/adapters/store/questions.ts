import type { Kysely } from "kysely";
import { dataOf } from "../../core/journal/events.js";
import { readEvent } from "../../core/journal/read.js";
import type { RunResult } from "../../core/journal/result.js";
import type { Backlog } from "../../core/ports/backlog.js";
import { questionsIn } from "../../core/question.js";
import { type GitHubTrigger, wasAsked } from "../../core/run.js";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

// A question is kept in the ending of the run that asked it. A `cancel_reason` on that run's row withdraws it.

/** Each failing CI job leaves a run, which may wait for the others. */
const RECENT_RUNS = 50;

/** The ending is journalled before the question is posted, and so before any answer can come. */
async function resultOf(db: Kysely<Tables>, run: string): Promise<RunResult | undefined> {
  const ends = await db
    .selectFrom("events")
    .select("event")
    .where((where) => where.and({ run, path: "end" }))
    .execute();
  return dataOf(
    ends.map(({ event }) => readEvent(event, `Run ${run}`)),
    "end",
  )[0];
}

/** Whether the run ended by asking something, in a comment of its own or in a review's thread. */
export async function hasAsked(db: Kysely<Tables>, run: string): Promise<boolean> {
  const { question, followUp } = (await resultOf(db, run)) ?? {};
  return question !== undefined || (followUp?.replies ?? []).some(({ body }) => questionsIn(body).length > 0);
}

export function questions({ db }: Database): Pick<Backlog, "openQuestion" | "isWithdrawnIn"> {
  const recentIn = (repository: string) =>
    db
      .selectFrom("runs")
      .select(["id", "trigger", "cancel_reason"])
      .where((where) => where.and({ repository, lane: "work", errand: 0 }))
      .where(({ or, eb }) => or([eb("outcome", "is", null), eb("outcome", "!=", "ignored")]))
      .where("delivery", "is not", null)
      // A triage is about other issues than the one that holds its command.
      .where(({ eb, fn, val }) => eb(fn.coalesce("kind", val("fix")), "!=", "triage"))
      .orderBy("created_at", "desc")
      .limit(RECENT_RUNS);

  return {
    async openQuestion({ repository, issue }) {
      const newestFirst = await recentIn(repository)
        .where((where) => where.or({ issue, pull: issue }))
        .where(({ eb, fn }) => eb(fn.coalesce("pull", "issue"), "=", issue))
        .execute();
      for (const run of newestFirst) {
        const trigger: GitHubTrigger = JSON.parse(run.trigger);
        const result = await resultOf(db, run.id);
        if (result?.question && run.cancel_reason === null) return { ...result.question, trigger };
        // A repair answers no question.
        if (wasAsked(trigger)) break;
      }
      return null;
    },

    async isWithdrawnIn({ repository, issue }, thread) {
      for (const run of await recentIn(repository).where("issue", "=", issue).execute()) {
        const replies = (await resultOf(db, run.id))?.followUp?.replies ?? [];
        if (replies.some((reply) => reply.thread === thread)) return run.cancel_reason !== null;
      }
      return false;
    },
  };
}
