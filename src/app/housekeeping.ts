import { copiesIn } from "../adapters/store/copies.js";
import type { Store } from "../core/ports/store.js";
import { readQuota } from "../core/quota.js";
import { type Chore, sweeps } from "../jobs/housekeeping/chores.js";
import type { TestbedServices } from "../jobs/run/services.js";
import { dataFolder } from "./data-folder.js";

export function sweepsFor(
  env: NodeJS.ProcessEnv,
  store: Store,
  { sandboxes }: Pick<TestbedServices, "sandboxes">,
): Chore[] {
  const dataDir = dataFolder(env);
  return sweeps({ store: store.housekeeping, sandboxes, copies: () => copiesIn(dataDir), quota: readQuota(env) });
}
