import type { HeldRun } from "../../core/ports/held-run.js";
import type { Disposition } from "../../core/ports/store.js";
import { issueOfBranch, nameOf, withdrawal } from "../../core/run.js";
import { type JobKind, type JobRequest, kindsTaking, type QueuedKind, queuedKindFor } from "../kind.js";
import { renderWaiting } from "../publish/status.js";
import { admit, commandOf, isForFixMe, labelOf, type RefusedRequest, refusal, settingsFor } from "./admit.js";
import { type JobDeps, type WorkerDeps, withLeaseGuard } from "./job-deps.js";
import { refuse, reply } from "./reply.js";
import { joinLine } from "./turn.js";
import type { LaneJob } from "./worker.js";

const IGNORED: Disposition = { kind: "done", outcome: "ignored" };

/** The quick lane. It drops what is not for Fix-Me, answers what needs no sandbox, and passes the rest on to `work`. */
export const intake =
  (shared: WorkerDeps, kinds: JobKind[]): LaneJob =>
  async (lease) => {
    const deps = withLeaseGuard(lease, shared);
    const { run } = lease;
    const { trigger } = run;
    const forge = deps.forgeFor(trigger);
    if (!deps.services.rules.serves(nameOf(trigger)) || !(await isForFixMe(forge, trigger))) return IGNORED;
    // One issue's triggers pass intake in order, so of two that retry the same run, the second finds the first.
    if ("retries" in trigger && trigger.retries && (await deps.store.backlog.isSuperseded(trigger.retries)))
      return IGNORED;

    const pull = "pull" in trigger ? await forge.readPullRequest(trigger.pull) : null;
    if ("pull" in trigger && !pull) return IGNORED;
    if (trigger.kind === "ci" && pull?.head !== trigger.commit) return IGNORED;
    const issue = pull ? (pull.own ? issueOfBranch(pull.branch) : null) : trigger.issue;
    const command = commandOf(trigger, deps.commands);
    const request = { forge, trigger, command, pull, issue };

    // One trigger may be answered at once by some kinds, and be queued for one more.
    const taking = kindsTaking(kinds, trigger, command);
    const dispositions: Disposition[] = [];
    for (const kind of taking) if (kind.lane === "intake") dispositions.push(await kind.answer(deps, request));
    const queued = taking.find((kind) => kind.lane === "work");
    if (queued) dispositions.push(await enqueue(deps, run, { taker: queued, kinds }, request));
    return dispositions.findLast((each) => each.kind !== "done" || each.outcome !== "ignored") ?? IGNORED;
  };

async function enqueue(
  deps: JobDeps,
  run: HeldRun,
  { taker, kinds }: { taker: QueuedKind; kinds: JobKind[] },
  request: JobRequest,
): Promise<Disposition> {
  const { forge, issue } = request;
  const screening = (await taker.screen?.(deps, request)) ?? {};
  if (screening === "ignored") return IGNORED;
  const { trigger = request.trigger } = screening;
  const { comments = "comment" in trigger ? [trigger.comment] : [] } = screening;
  // An answer goes on as the kind of job that asked.
  const kind = queuedKindFor(kinds, trigger, commandOf(trigger, deps.commands)) ?? taker;

  const obstacle = screening.refusal ?? (kind.needsIssue ? await issueIsGone(request) : null);
  const admission = obstacle ?? (await (kind.needsModel ? admit : settingsFor)(deps, forge, trigger));
  const isTaken = admission.kind === "admitted" || (kind.needsModel && admission.outage !== undefined);
  for (const comment of comments) await forge.react(comment, isTaken ? "eyes" : "confused");
  if (!isTaken) return { ...(await refuse(deps, trigger, admission)), job: kind.name };
  // A second run would only wait behind the parked one, and then pay for the same work again.
  const isRetry = request.command?.kind === "run" && request.command.retry;
  if (isBareRun(request) && (await deps.store.reviveIssue(trigger.repository, trigger.issue, isRetry))) {
    await reply(deps, trigger, "Fix-Me's run on this issue was waiting, and tries again now.");
    return { kind: "done", outcome: "answered" };
  }
  if (isBareRun(request) && (await deps.store.backlog.isResuming(trigger))) {
    await reply(deps, trigger, "The answer has already resumed Fix-Me's run on this issue, so no second one starts.");
    return { kind: "done", outcome: "answered" };
  }

  if (kind.needsIssue && trigger.kind === "comment")
    await run.follow(admission.kind === "admitted" ? admission.config.label : await labelOf(forge));
  if (admission.kind === "admitted" && kind.turn !== "none" && !("pull" in trigger)) {
    const hasPull = (await deps.store.pullRequests(trigger.repository, "open")).some((each) => each.issue === issue);
    const ticket = { budget: admission.config.budget, opensPullRequest: kind.turn === "pull-request" && !hasPull };
    const wait = await joinLine(run, ticket);
    // A comment has its reaction. A label would show no sign of life until a worker is free.
    if (wait && trigger.kind === "label" && !hasPull && !(await deps.store.placeInQueue(run.id)).startsNow)
      await reply(deps, trigger, renderWaiting(ticket, wait));
  }
  const filed = { ...trigger, issue: issue ?? trigger.issue };
  return { kind: "work", trigger: filed, job: kind.name, isErrand: !kind.needsModel };
}

function isBareRun({ trigger, command }: JobRequest): boolean {
  if (trigger.kind !== "comment" || command?.kind !== "run") return false;
  return !command.instructions && command.budget === null && command.base === null;
}

async function issueIsGone({ forge, trigger }: JobRequest): Promise<RefusedRequest | null> {
  const reason = trigger.kind === "comment" && withdrawal(await forge.readIssue(), trigger);
  return reason ? refusal(`Fix-Me did not start, because ${reason}. Reopen it, then comment again.`) : null;
}
