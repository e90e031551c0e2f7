import { commandIn } from "../../core/command.js";
import { code } from "../../core/markdown/safe.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Disposition, HeldRun } from "../../core/ports/store.js";
import {
  type CommentRef,
  type GitHubTrigger,
  issueOfBranch,
  nameOf,
  type PullTrigger,
  withdrawal,
} from "../../core/run.js";
import { checkSettings } from "../errands/check-settings.js";
import { NOT_OURS, type Place, runErrand } from "../errands/errands.js";
import { releaseOnReady } from "../errands/release.js";
import { refuse, reply } from "../errands/reply.js";
import { promoteOnCi } from "../promote/promote.js";
import { renderWaiting } from "../publish/status.js";
import { admit, commandOf, isForFixMe, labelOf, optionsOf, type Refusal, settingsFor } from "./admit.js";
import { type JobDeps, withLeaseGuard } from "./job-deps.js";
import { joinLine } from "./turn.js";
import type { LaneJob } from "./worker.js";

/** A request for work, with the comments that made it and the branches that they name. */
interface Request {
  trigger: GitHubTrigger;
  comments: CommentRef[];
  bases: (string | null)[];
}

const IGNORED: Disposition = { kind: "done", outcome: "ignored" };

/** The quick lane. It drops what is not for Fix-Me, answers what needs no sandbox, and passes the rest on to `work`. */
export const intake =
  (shared: JobDeps): LaneJob =>
  async (lease) => {
    const deps = withLeaseGuard(lease, shared);
    const { run } = lease;
    const { trigger } = run;
    const forge = deps.forgeFor(trigger);
    if (!deps.services.rules.serves(nameOf(trigger)) || !(await isForFixMe(forge, trigger))) return IGNORED;
    if (trigger.kind === "pull-push") return checkSettings(forge, trigger);
    if (trigger.kind === "pull-ready") return releaseOnReady(deps, forge, trigger);

    const pull = "pull" in trigger ? await forge.readPullRequest(trigger.pull) : null;
    if ("pull" in trigger && !pull) return IGNORED;
    if (trigger.kind === "ci" && pull?.head !== trigger.commit) return IGNORED;
    if (trigger.kind === "ci" && trigger.noFailure) return promoteOnCi(deps, forge, trigger);
    const place = {
      forge,
      trigger,
      pull,
      issue: pull ? (pull.own ? issueOfBranch(pull.branch) : null) : trigger.issue,
    };

    const command = commandOf(trigger);
    if (!command || command.kind === "run" || command.kind === "check")
      return passOn(deps, run, place, command?.kind === "check");
    if ("comment" in trigger) await forge.react(trigger.comment, command.kind === "mistyped" ? "confused" : "+1");
    const answer = await runErrand(deps, command, place);
    if (answer) await reply(deps, trigger, answer);
    return { kind: "done", outcome: "answered" };
  };

async function passOn(deps: JobDeps, run: HeldRun, place: Place, isCheck: boolean): Promise<Disposition> {
  const { forge, issue } = place;
  const request = await requestAt(place, isCheck);
  const { trigger, comments } = request;
  const obstacle = isCheck ? null : await obstacleTo(request, place);
  // A review of a pull request that has been closed asks nothing of Fix-Me, unless it says so.
  if (obstacle && comments.length === 0 && !commandOf(trigger)) return IGNORED;

  const admission = obstacle ?? (await (isCheck ? settingsFor : admit)(deps, forge, trigger));
  const isTaken = admission.kind === "admitted" || (!isCheck && admission.outage !== undefined);
  for (const comment of comments) await forge.react(comment, isTaken ? "eyes" : "confused");
  if (!isTaken) return refuse(deps, trigger, admission);
  // A second run would only wait behind the parked one, and then pay for the same work again.
  if (isBareRun(trigger) && (await deps.store.reviveIssue(trigger.repository, trigger.issue))) {
    await reply(deps, trigger, "Fix-Me's run on this issue was waiting, and tries again now.");
    return { kind: "done", outcome: "answered" };
  }

  if (admission.kind === "refused") {
    if (trigger.kind === "comment") await run.follow(await labelOf(forge));
  } else if (!isCheck && !("pull" in trigger)) {
    const { label, budget } = admission.config;
    if (trigger.kind === "comment") await run.follow(label);
    const hasPull = (await deps.store.pullRequests(trigger.repository, "open")).some((each) => each.issue === issue);
    const ticket = { budget, opensPullRequest: !hasPull };
    await joinLine(run, ticket);
    // A comment has its reaction. A label would show no sign of life until a worker is free.
    if (trigger.kind === "label" && !hasPull && !(await deps.store.placeInQueue(run.id)).startsNow)
      await reply(deps, trigger, renderWaiting(ticket));
  }
  return { kind: "work", trigger: { ...trigger, issue: issue ?? trigger.issue }, isErrand: isCheck };
}

function isBareRun(trigger: GitHubTrigger): boolean {
  const command = trigger.kind === "comment" ? commandOf(trigger) : null;
  return command?.kind === "run" && !command.instructions && command.budget === null && command.base === null;
}

async function requestAt({ forge, trigger }: Place, isCheck: boolean): Promise<Request> {
  if (trigger.kind === "review" && !isCheck) return wholeReview(forge, trigger);
  return { trigger, comments: "comment" in trigger ? [trigger.comment] : [], bases: [optionsOf(trigger).base] };
}

/** Whichever of a review's events came first stands for all of it. */
async function wholeReview(forge: Collaboration, first: Extract<PullTrigger, { kind: "review" }>): Promise<Request> {
  const summary = first.text || (await forge.readReview(first.pull, first.review));
  const lines = (await forge.readThreads(first.pull))
    .flatMap(({ comments }) => comments)
    .filter(({ review }) => review === first.review)
    .flatMap(({ id, body }) => {
      const command = commandIn(body);
      return command?.kind === "run" ? [{ ...command, id }] : [];
    });
  // Any other command in the summary is answered by its own event.
  const text = (commandIn(summary)?.kind ?? "run") === "run" ? summary : "";
  const trigger = { ...first, text, budget: lines.find(({ budget }) => budget !== null)?.budget ?? undefined };
  return {
    trigger,
    comments: lines.map(({ id }) => ({ kind: "line", id })),
    bases: [optionsOf(trigger), ...lines].map(({ base }) => base),
  };
}

async function obstacleTo({ trigger, bases }: Request, { forge, pull, issue }: Place): Promise<Refusal | null> {
  const refusal = (body: string): Refusal => ({ kind: "refused", outcome: "answered", body });
  if (!pull) {
    const reason = trigger.kind === "comment" && withdrawal(await forge.readIssue(), trigger);
    return reason ? refusal(`Fix-Me did not start, because ${reason}. Reopen it, then comment again.`) : null;
  }
  if (issue === null || pull.state !== "open") return refusal(NOT_OURS);
  const other = bases.find((base) => base !== null && base !== pull.base);
  if (!other) return null;
  return refusal(
    `This pull request is for ${code(pull.base)}. To fix ${code(other)} too, give that command on #${issue}.`,
  );
}
