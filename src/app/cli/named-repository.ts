import type { Store } from "../../core/ports/store.js";
import type { InRepository } from "../../core/run.js";
import type { TunedVersion } from "../../core/tuned-values.js";
import { currentVersion, UNTUNED } from "../../jobs/tune/values.js";
import { hasDatabase } from "../data-folder.js";

/** A repository that was named at the command line. It has an id if GitHub was asked about it. */
export interface NamedRepository {
  name: string;
  id?: number;
}

export async function placeInStore({ repositories }: Store, { name, id }: NamedRepository): Promise<InRepository> {
  if (id === undefined) return { repository: await repositories.keyNamed(name) };
  return { repository: await repositories.keyOf({ id, name }), github: { id, name } };
}

/** A repository's tuned values. Where there is no database there are none, and none is made. */
export async function readTuned(env: NodeJS.ProcessEnv, named: NamedRepository): Promise<TunedVersion> {
  if (!hasDatabase(env)) return UNTUNED;
  const store = await (await import("../wiring.js")).openStore(env);
  try {
    return await currentVersion(store.tuning, (await placeInStore(store, named)).repository);
  } finally {
    await store.close();
  }
}
