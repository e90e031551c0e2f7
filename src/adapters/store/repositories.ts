import { type Kysely, type RawBuilder, type SqlBool, sql } from "kysely";
import type { Repositories, Sighting } from "../../core/ports/repositories.js";
import { type Database, DONE } from "./database.js";
import { ensureShare } from "./run-rows.js";
import type { Tables } from "./schema.js";
import { trialsOf, tunedAs } from "./tuning.js";

type Row = Tables["repositories"];

/** No repository has this key, so its lock is taken only by those who give out keys. */
const KEYS = "(keys)";

const spelled = (column: "key" | "name", name: string): RawBuilder<SqlBool> =>
  sql`lower(${sql.ref(column)}) = ${name.toLowerCase()}`;

export function repositories({ db, now, exclusively }: Database): Repositories {
  /** A new id gets `wanted` for its key, unless another has that. */
  async function note(tx: Kysely<Tables>, sighting: Sighting, wanted: string): Promise<string> {
    const { id, name, installation } = sighting;
    const known = await rowOf(tx, id);
    const key = known?.key ?? ((await isKey(tx, wanted)) ? `${wanted}#${id}` : wanted);
    const latest = {
      name,
      named_at: known?.name === name ? known.named_at : now(),
      installation: installation ?? known?.installation ?? null,
    };
    await tx
      .insertInto("repositories")
      .values({ id, key, ...latest })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(latest))
      .execute();
    if (installation !== undefined) await moveToInstallation(tx, key, installation);
    return key;
  }

  return {
    async keyOf(sighting) {
      const known = await rowOf(db, sighting.id);
      if (known && isCurrent(known, sighting)) return known.key;
      return exclusively(KEYS, (tx) => note(tx, sighting, sighting.name));
    },

    async keyNamed(name) {
      const named = db.selectFrom("repositories").select("key").where(spelled("name", name));
      return (await named.orderBy("named_at", "desc").executeTakeFirst())?.key ?? name;
    },

    find: async (key) =>
      (await db.selectFrom("repositories").select(["id", "name"]).where("key", "=", key).executeTakeFirst()) ?? null,

    async unidentified() {
      const rows = await db
        .selectFrom("runs")
        .select("repository")
        .where("installation", "is not", null)
        .where("repository", "not in", db.selectFrom("repositories").select("key"))
        .groupBy("repository")
        .orderBy(({ fn }) => fn.max("created_at"), "desc")
        .execute();
      return rows.map(({ repository }) => repository);
    },

    identify: (name, sighting) =>
      exclusively(KEYS, async (tx) => {
        if (await tx.selectFrom("repositories").select("id").where("key", "=", name).executeTakeFirst()) return;
        const known = await rowOf(tx, sighting.id);
        if (known) await merge(tx, name, known.key);
        await note(tx, sighting, name);
      }),
  };
}

function rowOf(db: Kysely<Tables>, id: number): Promise<Row | undefined> {
  return db.selectFrom("repositories").selectAll().where("id", "=", id).executeTakeFirst();
}

function isCurrent(known: Row, { name, installation }: Sighting): boolean {
  return known.name === name && (installation === undefined || installation === known.installation);
}

/** In any capitals, since tuned values are kept under one spelling. */
async function isKey(tx: Kysely<Tables>, name: string): Promise<boolean> {
  return (await tx.selectFrom("repositories").select("id").where(spelled("key", name)).execute()).length > 0;
}

/** After a transfer, the former owner's suspending or removing the App must not touch the repository. */
async function moveToInstallation(tx: Kysely<Tables>, key: string, installation: number): Promise<void> {
  for (const table of ["runs", "tunings"] as const) {
    await tx
      .updateTable(table)
      .set({ installation })
      .where("repository", "=", key)
      .where("installation", "!=", installation)
      .execute();
  }
  for (const lane of ["intake", "work"] as const) await ensureShare(tx, lane, installation);
}

/** One repository had records under two names. Where both hold the same thing, that under `key` stands. */
async function merge(tx: Kysely<Tables>, name: string, key: string): Promise<void> {
  const unfinished = tx.selectFrom("runs").where("repository", "=", name).where("state", "<>", DONE);
  for (const { id, trigger } of await unfinished.select(["id", "trigger"]).execute()) {
    const moved = JSON.stringify({ ...JSON.parse(trigger), repository: key });
    await tx.updateTable("runs").set({ trigger: moved }).where("id", "=", id).execute();
  }
  const move = (table: keyof Tables, from: string, to: string, alike?: RawBuilder<unknown>): Promise<unknown> =>
    sql`update ${sql.table(table)} as old set repository = ${to} where repository = ${from} and not exists (
      select 1 from ${sql.table(table)} as kept where kept.repository = ${to} and ${alike ?? sql`false`}
    )`.execute(tx);
  for (const table of ["runs", "ledger"] as const) {
    await move(table, name, key);
    await move(table, trialsOf(name), trialsOf(key));
  }
  await move("pull_requests", name, key, sql`kept.number = old.number`);
  await move("tuning_notes", name, key, sql`kept.key = old.key`);
  await move("tunings", name, key, sql`true`);
  await move("tuned", tunedAs(name), tunedAs(key), sql`true`);
  // Left there, it would have the repository tuned twice.
  await tx.deleteFrom("tunings").where("repository", "=", name).execute();
}
