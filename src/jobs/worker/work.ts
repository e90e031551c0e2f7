import { LRUCache } from "lru-cache";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import type { Disposition } from "../../core/ports/store.js";
import { type GitHubTrigger, Interrupted, isSameBranch } from "../../core/run.js";
import { nextDue } from "../../core/schedule.js";
import { check } from "../check/check.js";
import { refuse, reply } from "../errands/reply.js";
import { resolve } from "../fix/fix.js";
import { followUp } from "../follow-up/follow-up.js";
import { renderWaiting } from "../publish/status.js";
import { statusPlace } from "../run/state.js";
import { sayOfRun } from "../run/waiting/announce.js";
import { commandOf, settingsFor } from "./admit.js";
import { type Assignment, assign } from "./assign.js";
import { type JobDeps, withLeaseGuard } from "./job-deps.js";
import type { Lease } from "./lease.js";
import { reconcile, recordOpen } from "./pull-records.js";
import { type Ticket, takeTurn } from "./turn.js";
import type { LaneJob } from "./worker.js";

/** What GitHub last said of a run that waits, so that asking for its turn again takes only the store. */
type Waiting = LRUCache<string, Ticket & { pull: PullRequestState | null; readAt: number }>;

/** The end of a run or of a pull request wakes a waiting run sooner. This is for a new day. */
const LATER: Disposition = { kind: "later", delayMs: 60_000 };
/** The first in line looks this often for raised limits, and for a close whose webhook was lost. */
const REREAD_MS = 10 * 60_000;

const NOTHING_LEFT = "Fix-Me had to wait, and has now found nothing left to do here.";
const TAKEN_UP = "Fix-Me had to wait, and has now taken this up.";

/** The lane of runs that need a sandbox. Intake has checked who asked for them. */
export const work = (shared: JobDeps): LaneJob => {
  const waiting: Waiting = new LRUCache({ max: 10_000, ttl: 24 * 3600_000 });
  return async (lease, log) => {
    const deps = withLeaseGuard(lease, { ...shared, services: { ...shared.services, log } });
    const { trigger } = lease.run;
    await lease.renew();
    // Its comment no longer says that it waits for its turn.
    if (lease.run.parked) waiting.delete(lease.run.id);
    if (commandOf(trigger)?.kind === "check") return answerCheck(deps, lease);
    const disposition = await runInTurn(deps, lease, waiting);
    if (disposition.kind === "done") waiting.delete(lease.run.id);
    return disposition;
  };
};

async function answerCheck(deps: JobDeps, lease: Lease<GitHubTrigger>): Promise<Disposition> {
  const { trigger } = lease.run;
  const forge = deps.forgeFor(trigger);
  const settings = await settingsFor(deps, forge, trigger);
  if (settings.kind === "refused") return refuse(deps, trigger, settings);
  await reply(deps, trigger, deps.services.secrets.hide(await check(deps.services, lease, forge, settings.config)));
  return { kind: "done", outcome: "answered" };
}

async function runInTurn(deps: JobDeps, lease: Lease<GitHubTrigger>, waiting: Waiting): Promise<Disposition> {
  const { run, signal } = lease;
  const { trigger } = run;
  const forge = deps.forgeFor(trigger);
  const past = await deps.store.events(run.id);
  const known = waiting.get(run.id);
  const neverStarted = async (reason: string): Promise<Disposition> => {
    const pull = known?.pull ?? ("pull" in trigger ? await forge.readPullRequest(trigger.pull) : null);
    const body = `**Fix-Me was cancelled** before it started, because ${reason}. This request spent nothing.`;
    // The status comment may hold the bill of the run that this one was queued behind.
    if (trigger.kind === "comment" && !known) await reply(deps, trigger, body);
    else if (trigger.kind !== "ci") await forge.ensureComment({ ...statusPlace(run.id, pull), body });
    return { kind: "done", outcome: "cancelled" };
  };

  if (past.length === 0 && signal.reason instanceof Interrupted) {
    const { interruption } = signal.reason;
    if (interruption.kind === "cancelled") return neverStarted(interruption.reason);
  }
  const wait = known && (await takeTurn(run, known));
  if (wait === "behind" || (wait === "first" && known && Date.now() - known.readAt < REREAD_MS)) return LATER;

  const assignment = await assign(deps, forge, lease, past);
  if (assignment.kind === "refused") {
    if (assignment.outage) throw assignment.outage;
    return refuse(deps, trigger, assignment);
  }
  // Nothing else would rewrite these notices.
  const hasNotice = run.parked !== null && past.length === 0;
  if (assignment.kind === "unwanted") {
    if (hasNotice && trigger.kind !== "ci") await sayOfRun(deps, lease, undefined, NOTHING_LEFT);
    return { kind: "done", outcome: "ignored" };
  }
  if (hasNotice && trigger.kind === "comment") await reply(deps, trigger, TAKEN_UP);
  const { job, withdrawn } = assignment;
  if (past.length === 0) {
    if (withdrawn) return neverStarted(withdrawn);
    const open = await reconcile(deps.store, forge, trigger.repository);
    const pull = "pull" in job ? job.pull : null;
    const ticket = {
      budget: job.config.budget,
      opensPullRequest: !open.some(({ branch }) => isSameBranch(branch, job.branch)),
    };
    if (await takeTurn(run, ticket)) {
      // Each failing job makes a trigger, and at most one of them will lead to a repair.
      if (trigger.kind !== "ci")
        await forge.ensureComment({ ...statusPlace(run.id, pull), body: renderWaiting(ticket) });
      waiting.set(run.id, { ...ticket, pull, readAt: Date.now() });
      return LATER;
    }
  }
  if (withdrawn) lease.interrupt({ kind: "cancelled", reason: withdrawn });
  return carryOut(deps, trigger, job);
}

async function carryOut({ store, services }: JobDeps, trigger: GitHubTrigger, job: Assignment): Promise<Disposition> {
  const { repository } = trigger;
  const { schedule } = job.config.tuning;
  await store.tuning.appoint(trigger, { schedule, dueAt: nextDue(schedule, repository, Date.now()) });
  const { outcome, pullRequest } = await ("pull" in job ? followUp(services, job) : resolve(services, job));
  // Its webhook may come after the next run has counted the open ones.
  if (pullRequest) await recordOpen(store, repository, pullRequest.number, job.branch);
  return { kind: "done", outcome };
}
