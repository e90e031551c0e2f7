import { join } from "node:path";
import { afterAll, beforeAll, describe, onTestFinished, vi } from "vitest";
import type { Database } from "../../../src/adapters/store/database.js";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { JOURNAL_VERSION } from "../../../src/core/journal/events.js";
import type { Store } from "../../../src/core/ports/store.js";
import type { GitHubTrigger } from "../../../src/core/run.js";
import { claimNext } from "../../support/claim.js";
import { startData } from "../../support/events.js";
import { needs } from "../../support/needs.js";
import { POSTGRES_PROBE, startPostgres } from "../../support/postgres.js";
import { scratchFolder } from "../../support/sandboxes.js";

export const EVENT = {
  version: JOURNAL_VERSION,
  path: "start",
  kind: "start" as const,
  at: "",
  ms: 0,
  data: startData({ branch: "é\0" }),
};

export function entryOf(usd: number | null) {
  return {
    path: "p",
    agent: "fixer",
    model: "m\0",
    usd,
    inputTokens: 1,
    outputTokens: 1,
    cachedTokens: 0,
    ms: 0,
    estimated: true,
  };
}

export function labelled(delivery: string, more: object = {}): GitHubTrigger {
  const where = { installation: 1, repository: "a/b", issue: 1 };
  return { kind: "label", delivery, ...where, sender: "m", label: "fix-me", at: 100, title: "t", body: "", ...more };
}

export async function next(store: Store, line: Parameters<typeof claimNext>[1]) {
  const run = await claimNext(store, line);
  if (!run) throw new Error(`No run is ready in ${line}.`);
  return run;
}

/** Accepts each trigger and passes it through intake. */
export async function queueWork(store: Store, ...triggers: GitHubTrigger[]) {
  for (const trigger of triggers) {
    await store.accept(trigger);
    await (await next(store, "intake")).leave({ kind: "work", job: "fix", trigger });
  }
}

export const eventually = <Result>(check: () => Result) => vi.waitFor(check, { timeout: 120_000, interval: 50 });

/** Inside a `describe`: one server for its tests. */
export function usePostgres() {
  const rig = {} as Awaited<ReturnType<typeof startPostgres>>;
  if (!needs("PostgreSQL", POSTGRES_PROBE)) return rig;
  beforeAll(async () => void Object.assign(rig, await startPostgres({ durable: false })));
  afterAll(() => rig.stop?.());
  return rig;
}

/** A new database. Each store that is opened on it stands for a process of its own. Time passes only when told to. */
function site(connect: () => Promise<Database>, env: NodeJS.ProcessEnv) {
  const clock = { now: Date.UTC(2030, 0, 15) };
  async function open(maxQueue?: number) {
    const database = await connect();
    onTestFinished(database.close);
    return sqlStore({ ...database, now: () => clock.now }, maxQueue);
  }
  return { env, clock, connect, open };
}

/** Declares the same tests for SQLite and for PostgreSQL. */
export function onBothStores(contract: (newSite: () => Promise<ReturnType<typeof site>>) => void) {
  describe("on SQLite", () => {
    contract(async () => {
      const folder = scratchFolder();
      // Two connections of one process cannot wait for each other's lock, since SQLite blocks the thread.
      const database = await openSqlite(join(folder, "fix-me.db"));
      onTestFinished(database.close);
      return site(async () => ({ ...database, close: async () => {} }), { FIX_ME_DATA: folder });
    });
  });
  describe("on PostgreSQL", () => {
    const server = usePostgres();
    contract(async () => {
      const url = await server.createDatabase();
      return site(() => openPostgres(url), { DATABASE_URL: url });
    });
  });
}
