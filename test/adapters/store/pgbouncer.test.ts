import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { bullQueue } from "../../../src/adapters/queue/bullmq.js";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { needs } from "../../support/needs.js";
import { PGBOUNCER, startPgBouncer } from "../../support/postgres.js";
import { eventually, labelled, usePostgres } from "./rig.js";

describe("through PgBouncer in session mode", () => {
  needs("PgBouncer", `test -x ${PGBOUNCER}`);
  const server = usePostgres();

  test("the store opens with its limit on idle transactions, and the queue hands out a run", async () => {
    const { url, stop } = await startPgBouncer(await server.createDatabase());
    onTestFinished(stop);
    const database = await openPostgres(url);
    const store = sqlStore(database);
    onTestFinished(store.close);
    const errors: unknown[] = [];
    const queue = await bullQueue(url, store, (error) => errors.push(error));
    onTestFinished(queue.close);
    const handled: string[] = [];
    const consumer = queue.consume("intake", 1, async (run) => {
      await run.finish("ignored");
      handled.push(run.trigger.delivery);
    });
    onTestFinished(consumer.stop);

    await store.accept(labelled("one"));

    await eventually(() => expect(handled).toEqual(["one"]));
    expect(errors).toEqual([]);
    const { rows } = await sql`select current_setting('idle_in_transaction_session_timeout') as most`.execute(
      database.db,
    );
    expect(rows).toEqual([{ most: "10s" }]);
  });
});
