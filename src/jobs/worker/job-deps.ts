import type { CommandSpec } from "../../core/command.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Store } from "../../core/ports/store.js";
import type { GitHubTrigger } from "../../core/run.js";
import type { Services } from "../run/services.js";
import { type Guarded, guardedForge } from "./guard/guarded.js";
import type { Lease } from "./lease.js";

type ForgePlace = Pick<GitHubTrigger, "installation" | "repository" | "github" | "issue"> & { sender?: string };

/** What the App's workers share. */
export interface WorkerDeps {
  store: Store;
  services: Services;
  /** The commands of every kind of job. */
  commands: CommandSpec[];
  /** `beforeRetry` may throw, to stop a step from being tried again after a wait. */
  unguardedForgeFor(place: ForgePlace, beforeRetry?: () => Promise<void>): Collaboration;
}

/** What one job gets. Its forges write no secret, and write only while the job holds its lease. */
export interface JobDeps extends Omit<WorkerDeps, "unguardedForgeFor"> {
  forgeFor(place: ForgePlace): Guarded<Collaboration>;
}

export function withLeaseGuard(lease: Lease, { store, services, commands, unguardedForgeFor }: WorkerDeps): JobDeps {
  const guards = { secrets: services.secrets, lease };
  const forgeFor: JobDeps["forgeFor"] = (place) =>
    guardedForge(
      unguardedForgeFor(place, () => lease.renew()),
      guards,
    );
  return { store, services, commands, forgeFor };
}
