import { join } from "node:path";
import { sql } from "kysely";
import Libsql from "libsql";
import { expect, onTestFinished, test } from "vitest";
import type { Database } from "../../../src/adapters/store/database.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { scratchFolder } from "../../support/sandboxes.js";

async function withRival() {
  const file = join(scratchFolder(), "store.db");
  const database = await openSqlite(file);
  const rival = new Libsql(file);
  onTestFinished(() => database.close().finally(() => rival.close()));
  await sql`pragma busy_timeout = 10`.execute(database.db);
  rival.exec("create table notes (text unique)");
  return { database, rival, notes: () => rival.prepare("select text from notes order by text").pluck().all() };
}

test.each<[string, (database: Database) => Promise<unknown>]>([
  ["a lone write", ({ db }) => sql`delete from notes`.execute(db)],
  ["a write that returns rows", ({ db }) => sql`update notes set text = '' returning text`.execute(db)],
  ["a transaction", ({ exclusively }) => exclusively("", async () => {})],
  ["an unflushed transaction", ({ unflushed }) => unflushed(async () => {})],
])("after %s has waited in vain for another process's lock, later writes are committed", async (_, write) => {
  const { database, rival, notes } = await withRival();
  rival.exec("begin immediate");
  await expect(write(database)).rejects.toSatisfy(database.isOutage);
  rival.exec("commit");

  await sql`insert into notes values ('alone')`.execute(database.db);
  expect(notes()).toEqual(["alone"]);
  await database.exclusively("", (tx) => sql`insert into notes values ('together')`.execute(tx));
  expect(notes()).toEqual(["alone", "together"]);
});

test("a lone write that is refused changes nothing, and keeps no lock", async () => {
  const { database, rival, notes } = await withRival();
  await expect(sql`insert into notes values ('twin'), ('twin')`.execute(database.db)).rejects.toThrow(/UNIQUE/);
  rival.exec("insert into notes values ('rival')");
  expect(notes()).toEqual(["rival"]);
});
