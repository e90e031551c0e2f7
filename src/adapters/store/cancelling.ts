import { type Cancellation, RETRIED } from "../../core/ports/store.js";
import { type Database, DONE } from "./database.js";
import { hasAsked } from "./questions.js";
import { isOn } from "./run-rows.js";
import { AWAKE } from "./turns.js";

export async function cancel({ db }: Database, { at, reason, issue, lane, ...scope }: Cancellation): Promise<number> {
  const inScope = db
    .selectFrom("runs")
    .select("id")
    .where((where) => where.and(scope))
    .where("cancel_reason", "is", null)
    .where("triggered_at", "<=", at)
    .$if(issue !== undefined, (query) => query.where(isOn(issue ?? 0)))
    // What `retry all` has set off enters intake late, behind the commands that were given after it.
    .$if(lane !== undefined, (query) =>
      query.where(({ or, eb }) => or([eb("lane", "=", "work"), eb("delivery", "like", `${RETRIED}%`)])),
    );
  const marking = db
    .updateTable("runs")
    .set({ cancel_reason: reason, ...AWAKE })
    .where("cancel_reason", "is", null);

  const reached = await marking
    .where(
      "id",
      "in",
      inScope.where(({ or, eb }) => or([eb("state", "<>", DONE), eb("outcome", "=", "needs_info")])),
    )
    .returning(["lane", "state", "delivery"])
    .execute();

  // A follow-up can ask whatever its outcome, so only its ending tells. Nobody is heard on a closed pull request.
  const onOpenPulls = await inScope
    .where((where) => where.and({ lane: "work", state: "done", errand: 0 }))
    .where("journal_bytes", ">", 0)
    .where(({ or, and, eb, not, exists, selectFrom }) => {
      const pulls = selectFrom("pull_requests as known")
        .select("known.number")
        .whereRef("known.repository", "=", "runs.repository");
      return or([
        exists(pulls.whereRef("known.issue", "=", "runs.issue").where("known.state", "=", "open")),
        // A person's pull request has no record.
        and([eb("pull", "is not", null), not(exists(pulls.whereRef("known.number", "=", "runs.pull")))]),
      ]);
    })
    .execute();
  for (const { id } of onOpenPulls) if (await hasAsked(db, id)) await marking.where("id", "=", id).execute();

  return reached.filter((run) => run.state !== "done" && (run.lane === "work" || run.delivery?.startsWith(RETRIED)))
    .length;
}
