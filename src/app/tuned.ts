import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { TunedVersion } from "../core/tuned.js";
import { currentVersion, UNTUNED } from "../jobs/tune/tuned.js";

/** Where `openStore` keeps the database. Unlike `dataFolder`, this makes nothing. */
export function databaseFile({ FIX_ME_DATA, XDG_DATA_HOME }: NodeJS.ProcessEnv): string {
  return resolve(FIX_ME_DATA || join(XDG_DATA_HOME || join(homedir(), ".local", "share"), "fix-me"), "fix-me.db");
}

/** A repository's tuned values. Where there is no database there are none, and none is made. */
export async function readTuned(env: NodeJS.ProcessEnv, repository: string): Promise<TunedVersion> {
  const file = databaseFile(env);
  if (!existsSync(file)) return UNTUNED;
  const { sqliteStore } = await import("../adapters/store/sqlite.js");
  const store = await sqliteStore(file);
  return currentVersion(store.tuning, repository).finally(() => store.close());
}
