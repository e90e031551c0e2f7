import type { CommandSpec } from "../../core/command.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Store } from "../../core/ports/store.js";
import type { GitHubTrigger } from "../../core/run.js";
import type { Services } from "../run/services.js";
import { fenced } from "./guard/fenced.js";
import type { Lease } from "./lease.js";

/** What the App offers every job. */
export interface JobDeps {
  store: Store;
  services: Services;
  /** The commands of every kind of job. */
  commands: CommandSpec[];
  /** `beforeRetry` may throw, to stop a step from being tried again after a wait. */
  forgeFor(
    place: Pick<GitHubTrigger, "installation" | "repository" | "github" | "issue"> & { sender?: string },
    beforeRetry?: () => Promise<void>,
  ): Collaboration;
}

/** As one job uses it: its forges write only while it holds the lease. */
export function withLeaseGuard(lease: Lease, deps: JobDeps): JobDeps {
  return {
    ...deps,
    forgeFor: (place) =>
      fenced(
        deps.forgeFor(place, () => lease.renew()),
        lease,
      ),
  };
}
