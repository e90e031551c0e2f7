import { sql } from "kysely";
import { readEvent } from "../../core/journal/read.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import { LEASE_MS, type Store } from "../../core/ports/store.js";
import type { CommandLineTrigger } from "../../core/run.js";
import { variable } from "../../core/variables.js";
import { backlog } from "./backlog.js";
import { cancel } from "./cancelling.js";
import { type Database, DONE } from "./database.js";
import { heldRun } from "./held-run.js";
import { housekeeping } from "./housekeeping.js";
import { lanes } from "./lanes.js";
import { accountsOf } from "./ledger-rows.js";
import { revival } from "./parking.js";
import { records } from "./records.js";
import { repositories } from "./repositories.js";
import { isOn, newRun } from "./run-rows.js";
import type { Tables } from "./schema.js";
import { tuningStore } from "./tuning.js";
import { wakeWaiting } from "./turns.js";

export function sqlStore(database: Database, maxQueue = variable({}, "FIX_ME_MAX_QUEUE")): Store {
  const { db, now, exclusively, close } = database;

  async function begin(trigger: CommandLineTrigger, repository = trigger.repository): Promise<HeldRun> {
    const row: Tables["runs"] = {
      ...newRun(trigger, now()),
      repository,
      state: "running",
      held_until: now() + LEASE_MS,
    };
    await db.insertInto("runs").values(row).execute();
    return heldRun(database, row);
  }

  return {
    ...lanes(database, maxQueue),
    ...revival(database),
    begin,
    close,
    ping: async () => void (await db.selectFrom("workers").select("id").limit(1).execute()),
    repositories: repositories(database),
    tuning: tuningStore(database, begin),
    records: records(database),
    backlog: backlog(database),
    housekeeping: housekeeping(database),
    accounts: (repository, issue) => accountsOf(db, { repository, issue }, now()),
    cancel: (cancellation) => cancel(database, cancellation),

    hear: ({ repository, issue }, remark) =>
      exclusively(repository, async (tx) => {
        const listeners = tx
          .selectFrom("runs")
          .select([
            "id",
            sql`cast(${remark.id} as bigint)`.as("remark"),
            sql`(select count(*) from remarks where remarks.run = runs.id)`.as("position"),
            sql`cast(${JSON.stringify(remark)} as text)`.as("content"),
          ])
          .where("repository", "=", repository)
          .where(isOn(issue))
          .where("state", "<>", DONE);
        await tx
          .insertInto("remarks")
          .columns(["run", "id", "position", "content"])
          .expression(listeners)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }),

    recordPullRequest: (record) =>
      exclusively(record.repository, async (tx) => {
        // GitHub's times are whole seconds. Within one, a pull request is opened before it is closed.
        const isOlder = record.state === "open" ? "<" : "<=";
        await tx
          .insertInto("pull_requests")
          .values(record)
          .onConflict((conflict) =>
            conflict
              .columns(["repository", "number"])
              .doUpdateSet(record)
              .where("pull_requests.at", isOlder, record.at),
          )
          .execute();
        if (record.state !== "open") await wakeWaiting(tx, record.repository);
      }),

    pullRequests: (repository, state) =>
      db
        .selectFrom("pull_requests")
        .selectAll()
        .where((where) => where.and({ repository, state }))
        .orderBy("number")
        .execute(),

    async events(run) {
      const rows = await db.selectFrom("events").select("event").where("run", "=", run).orderBy("position").execute();
      return rows.map(({ event }) => readEvent(event, `Run ${run}`));
    },
  };
}
