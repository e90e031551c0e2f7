import type { Obstacle } from "../../../core/patience.js";
import { type GitHubTrigger, wasAsked } from "../../../core/run.js";
import { commandOf } from "../../worker/admit.js";
import { type JobDeps, type WorkerDeps, withLeaseGuard } from "../../worker/job-deps.js";
import type { Lease } from "../../worker/lease.js";
import { reply, reportsInReply } from "../../worker/reply.js";
import { termsIn } from "../job.js";
import { statusPlace } from "../state.js";
import { renderNotice } from "./notice.js";

/** Says why a run waits, in the comment that whoever asked for it will read. `retryAt` is null when another run tries for it. */
export type Announce = (lease: Lease<GitHubTrigger>, obstacle: Obstacle, retryAt: number | null) => Promise<void>;

export const announce =
  (shared: WorkerDeps): Announce =>
  async (lease, obstacle, retryAt) => {
    const deps = withLeaseGuard(lease, shared);
    const { patience } = deps.services;
    const { run } = lease;
    const begun = termsIn(await deps.store.events(run.id));
    // Nobody asked for the repair of failing CI, and it may never begin.
    if (obstacle.isQuiet || (!begun && !wasAsked(run.trigger))) return;
    const { entries } = await run.statement();
    await sayOfRun(deps, lease, begun, renderNotice({ obstacle, retryAt, entries, patience }));
  };

/**
 * Writes the run's own comment. Until its run begins, a command on an issue gets a reply of its own, since the issue's
 * status comment may hold an earlier run's result.
 */
export async function sayOfRun(
  deps: JobDeps,
  { run }: Lease<GitHubTrigger>,
  begun: { pull?: number } | undefined,
  body: string,
): Promise<void> {
  const { trigger } = run;
  // A comment on every push to somebody's pull request would be noise.
  if (trigger.kind === "pull-push") return;
  if (reportsInReply(commandOf(trigger, deps.commands)) || (!begun && trigger.kind === "comment"))
    return reply(deps, trigger, body);
  const forge = deps.forgeFor(trigger);
  const number = "pull" in trigger ? trigger.pull : begun?.pull;
  const pull = number ? await forge.readPullRequest(number) : null;
  await forge.ensureComment({ ...statusPlace(run.id, pull), body });
}
