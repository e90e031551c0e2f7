import { existsSync } from "node:fs";
import type { TunedVersion } from "../core/tuned.js";
import { currentVersion, UNTUNED } from "../jobs/tune/tuned.js";
import { databaseFile } from "./data-folder.js";

/** A repository's tuned values. Where there is no database there are none, and none is made. */
export async function readTuned(env: NodeJS.ProcessEnv, repository: string): Promise<TunedVersion> {
  const file = databaseFile(env);
  if (!existsSync(file)) return UNTUNED;
  const { sqliteStore } = await import("../adapters/store/sqlite.js");
  const store = await sqliteStore(file);
  return currentVersion(store.tuning, repository).finally(() => store.close());
}
