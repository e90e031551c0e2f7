import { readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Database } from "../../../src/adapters/store/database.js";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { parseJournal } from "../../../src/core/journal/file.js";
import { query } from "../../support/postgres.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { next, usePostgres } from "./rig.js";

const JOURNAL = readFileSync(join(import.meta.dirname, "../../core/journal/fixtures/journal-1.jsonl"), "utf8");

/** What 0.1.0 stored, with a journal that it wrote as that of each finished run. */
function dumpFor(kind: string) {
  const schema = kind === "postgres" ? "public." : "";
  const events = JOURNAL.trim()
    .split("\n")
    .map(
      (line, index) => `insert into ${schema}events select id, ${index + 1}, '${JSON.parse(line).path}',
        '${line.replaceAll("'", "''")}' from ${schema}runs where state = 'done';`,
    );
  return [readFileSync(join(import.meta.dirname, `fixtures/003.${kind}.sql`), "utf8"), ...events].join("\n");
}

const CART = { id: 101, name: "acme/cart", installation: 77 };

function contract(restore: () => Promise<Database>) {
  async function upgraded() {
    const database = await restore();
    onTestFinished(database.close);
    let now = Date.UTC(2025, 5, 15, 13);
    const store = sqlStore({ ...database, now: () => ++now });
    return { store, ...store.repositories };
  }

  test("it opens whole: its spend counts, and its queued run runs", async () => {
    const { store, keyOf } = await upgraded();
    const key = await keyOf(CART);

    expect(await store.accounts(key, 7)).toMatchObject({ dayUsd: 0.25, issueUsd: 0.25, pullRequests: { merged: 1 } });
    expect(await store.tuning.versions(key)).toMatchObject([{ limits: { "agents.fixer.steps": 17 } }]);
    const runs = await store.records.runs({ after: null, limit: 10 });
    expect(runs.map(({ status }) => status).sort()).toEqual(["fixed", "fixed", "waiting"]);
    for (const { id } of runs.filter(({ status }) => status === "fixed"))
      expect(await store.events(id)).toEqual(parseJournal("old", JOURNAL));
    const found = await store.records.runs({ words: ["EMPTY", "cart"], outcome: "was-reproduced", limit: 10 });
    expect(found.map(({ status }) => status)).toEqual(["fixed", "fixed"]);
    const queued = await next(store, "work");
    expect(queued.trigger).toMatchObject({ repository: key, issue: 1 });
    expect((await queued.statement()).totals.dayUsd).toBe(0.25);
  });

  test("a repository keeps its key under a new name, and the next holder of the old name starts from nothing", async () => {
    const { store, keyOf, keyNamed } = await upgraded();
    const key = await keyOf(CART);
    expect(await keyOf({ ...CART, name: "acme/shop" })).toBe(key);
    const newcomer = await keyOf({ ...CART, id: 102, name: "Acme/Cart" });

    expect(await store.accounts(newcomer, 7)).toMatchObject({ totalUsd: 0, pullRequests: { merged: 0 } });
    expect(await store.tuning.versions(newcomer)).toEqual([]);
    expect([await keyNamed("acme/cart"), await keyNamed("ACME/shop")]).toEqual([newcomer, key]);
    expect(await store.records.tunings(1)).toMatchObject([{ repository: "acme/shop" }]);
  });

  test("records under every former name are joined, though the new name was seen first", async () => {
    const { store, keyOf, identify, unidentified } = await upgraded();
    const shop = { ...CART, name: "acme/shop" };
    const key = await keyOf(shop);
    expect((await unidentified()).sort()).toEqual(["acme/basket", "acme/cart"]);
    for (const name of await unidentified()) await identify(name, shop);

    expect(await unidentified()).toEqual([]);
    expect(await store.accounts(key, 7)).toMatchObject({ dayUsd: 0.375, pullRequests: { merged: 1 } });
    expect(await store.tuning.versions(key)).toHaveLength(1);
    expect((await next(store, "work")).trigger.repository).toBe(key);
    const newcomer = await keyOf({ ...CART, id: 102 });
    expect([(await store.accounts(newcomer, 7)).totalUsd, await store.tuning.versions(newcomer)]).toEqual([0, []]);
  });

  test("after a transfer, the former owner's removing the App takes nothing away", async () => {
    const { store, keyOf } = await upgraded();
    const key = await keyOf(CART);
    await keyOf({ ...CART, name: "globex/cart", installation: 78 });
    await store.housekeeping.purge({ installation: 77 });

    expect(await store.tuning.versions(key)).toHaveLength(1);
    expect((await next(store, "work")).trigger.issue).toBe(1);
  });
}

describe("an SQLite database that 0.1.0 wrote", () => {
  contract(() => {
    const file = join(scratchFolder(), "fix-me.db");
    const old = new Libsql(file);
    old.exec(dumpFor("sqlite"));
    old.close();
    return openSqlite(file);
  });
});

describe("a PostgreSQL database that 0.1.0 wrote", () => {
  const server = usePostgres();
  contract(async () => {
    const url = await server.createDatabase();
    await query(url, dumpFor("postgres"));
    return openPostgres(url);
  });
});
