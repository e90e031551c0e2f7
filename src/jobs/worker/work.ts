import { LRUCache } from "lru-cache";
import { paragraphs } from "../../core/markdown/layout.js";
import type { PullRequest } from "../../core/ports/forge.js";
import type { Disposition } from "../../core/ports/store.js";
import { type GitHubTrigger, Interrupted, isSameBranch, wasAsked } from "../../core/run.js";
import { nextDue } from "../../core/schedule.js";
import { type JobKind, type QueuedKind, queuedKindFor } from "../kind.js";
import { renderWaiting } from "../publish/status.js";
import { statusPlace } from "../run/state.js";
import { sayOfRun } from "../run/waiting/announce.js";
import { commandOf } from "./admit.js";
import { type JobDeps, type WorkerDeps, withLeaseGuard } from "./job-deps.js";
import type { Lease } from "./lease.js";
import { planRun } from "./plan.js";
import { reconcile, recordOpen } from "./pull-records.js";
import { refuse, reply, reportsInReply } from "./reply.js";
import { type Ticket, takeTurn } from "./turn.js";
import type { LaneJob } from "./worker.js";

/** What GitHub last said of each run that waits for its turn, so that asking again takes only the store. */
type WaitingRuns = LRUCache<string, Ticket & { pull: PullRequest | null; readAt: number }>;

/** The end of a run or of a pull request wakes a waiting run sooner. This delay catches the start of a new day. */
const LATER = { kind: "later", delayMs: 60_000 } as const;
/** The first in line looks this often for raised limits, and for a close whose webhook was lost. */
const REREAD_MS = 10 * 60_000;

const NOTHING_LEFT = "Fix-Me had to wait, and has now found nothing left to do here.";
const TAKEN_UP = "Fix-Me had to wait, and has now taken this up.";

/** The lane of runs that need a sandbox. Intake has checked who asked for them. */
export const work = (shared: WorkerDeps, kinds: JobKind[]): LaneJob => {
  const waiting: WaitingRuns = new LRUCache({ max: 10_000, ttl: 24 * 3600_000 });
  return async (lease, log) => {
    const deps = withLeaseGuard(lease, { ...shared, services: { ...shared.services, log } });
    const { trigger } = lease.run;
    await lease.renew();
    // Its comment no longer says that it waits for its turn.
    if (lease.run.parked) waiting.delete(lease.run.id);
    // The trigger decides, because runs that were queued before an upgrade have no kind in their row.
    const kind = queuedKindFor(kinds, trigger, commandOf(trigger, deps.commands));
    if (!kind) return { kind: "done", outcome: "ignored" };
    const disposition = await runInTurn(deps, kind, lease, waiting);
    if (disposition.kind === "done") waiting.delete(lease.run.id);
    return disposition;
  };
};

async function runInTurn(
  deps: JobDeps,
  kind: QueuedKind,
  lease: Lease<GitHubTrigger>,
  waiting: WaitingRuns,
): Promise<Disposition> {
  const { store } = deps;
  const { run, signal } = lease;
  const { trigger } = run;
  const forge = deps.forgeFor(trigger);
  const command = commandOf(trigger, deps.commands);
  const past = await store.events(run.id);
  const known = waiting.get(run.id);
  const answer = (body: string): Promise<void> => reply(deps, trigger, body);

  async function showStatus(pull: PullRequest | null, body: string): Promise<void> {
    if (reportsInReply(command)) await answer(body);
    else if (wasAsked(trigger)) await forge.ensureComment({ ...statusPlace(run.id, pull), body });
  }

  const pullInQuestion = async (): Promise<PullRequest | null> =>
    known?.pull ?? ("pull" in trigger ? await forge.readPullRequest(trigger.pull) : null);
  // A run that was parked before it began has left a notice, which nothing else would rewrite.
  const hasNotice = run.parked !== null && past.length === 0;

  /** For a run that will never begin: rewrites each comment which says that it waits. False when there is none. */
  async function endWait(body: string): Promise<boolean> {
    if (!wasAsked(trigger) || past.length > 0) return false;
    if (hasNotice) await sayOfRun(deps, lease, undefined, body);
    if (run.hasWaitedItsTurn) await showStatus(await pullInQuestion(), body);
    return hasNotice || run.hasWaitedItsTurn;
  }

  async function neverStarted(reason: string): Promise<Disposition> {
    const body = `**Fix-Me was cancelled** before it started, because ${reason}. This request spent nothing.`;
    // The status comment may hold the bill of the run that this one was queued behind.
    if (!(await endWait(body)))
      await (trigger.kind === "comment" ? answer(body) : showStatus(await pullInQuestion(), body));
    return { kind: "done", outcome: "cancelled", notice: body };
  }

  if (past.length === 0 && signal.reason instanceof Interrupted) {
    const { interruption } = signal.reason;
    if (interruption.kind === "cancelled") return neverStarted(interruption.reason);
  }
  const wait = known && (await takeTurn(run, known));
  if (known && wait && (wait.ahead > 0 || Date.now() - known.readAt < REREAD_MS)) return LATER;

  const planned = await planRun(deps, kind, { lease, forge, past, command, reply: answer });
  if (planned.kind === "later") return planned;
  if (planned.kind === "refused") {
    if (planned.outage && kind.needsModel) throw planned.outage;
    return refuse(deps, trigger, planned, { isTold: await endWait(planned.body) });
  }
  if (planned.kind === "unwanted") {
    await endWait(NOTHING_LEFT);
    return { kind: "done", outcome: "ignored" };
  }
  if (hasNotice && trigger.kind === "comment" && command?.kind === "run") await answer(TAKEN_UP);

  const { plan, config } = planned;
  const { withdrawn, pull = null } = plan;
  if (withdrawn && past.length === 0) return neverStarted(withdrawn);
  if (withdrawn) lease.interrupt({ kind: "cancelled", reason: withdrawn });
  if ((kind.turn !== "none" || plan.whyItSpends) && past.length === 0) {
    const open = await reconcile(store, forge, trigger.repository);
    const isOpen = open.some(({ branch }) => isSameBranch(branch, plan.branch ?? ""));
    const ticket = { budget: config.budget, opensPullRequest: kind.turn === "pull-request" && !isOpen && !pull };
    const blocked = await takeTurn(run, ticket);
    if (blocked) {
      const notice = paragraphs(plan.whyItSpends, renderWaiting(ticket, blocked));
      await showStatus(pull, notice);
      waiting.set(run.id, { ...ticket, pull, readAt: Date.now() });
      return { ...LATER, notice };
    }
  }

  const { repository } = trigger;
  const { schedule } = config.tuning;
  if (kind.needsModel)
    await store.tuning.appoint(trigger, { schedule, dueAt: nextDue(schedule, repository, Date.now()) });
  const { outcome, pullRequest } = await plan.run();
  // Its webhook may come after the next run has counted the open ones.
  if (pullRequest && plan.branch) await recordOpen(store, repository, pullRequest.number, plan.branch);
  return { kind: "done", outcome };
}
