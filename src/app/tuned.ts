import type { TunedVersion } from "../core/tuned.js";
import { currentVersion, UNTUNED } from "../jobs/tune/tuned.js";
import { hasDatabase } from "./data-folder.js";

/** A repository's tuned values. Where there is no database there are none, and none is made. */
export async function readTuned(env: NodeJS.ProcessEnv, repository: string): Promise<TunedVersion> {
  if (!hasDatabase(env)) return UNTUNED;
  const store = await (await import("./wiring.js")).openStore(env);
  return currentVersion(store.tuning, repository).finally(() => store.close());
}
