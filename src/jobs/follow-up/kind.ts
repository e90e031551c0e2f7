import { type CommandSpec, commandIn } from "../../core/command.js";
import { code } from "../../core/markdown/safe.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { CommentRef, GitHubTrigger, PullTrigger } from "../../core/run.js";
import type { QueuedJob, QueuedKind, RunPlan } from "../kind.js";
import type { OnIssue } from "../run/job.js";
import type { Services } from "../run/services.js";
import { commandOf, optionsOf, refusal } from "../worker/admit.js";
import { NOT_OURS } from "../worker/reply.js";
import { answersQuestion } from "./answer.js";
import { hasFailures, postponement } from "./ci.js";
import { followUp } from "./follow-up.js";
import { deservesFollowUp } from "./wanted.js";

/** A request for work, with the comments that made it and the branches that they name. */
interface WholeRequest {
  trigger: GitHubTrigger;
  comments: CommentRef[];
  bases: (string | null)[];
}

/** A review, a command, an answer or failing CI on one of Fix-Me's pull requests. */
export const followUpKind: QueuedKind = {
  name: "follow-up",
  lane: "work",
  takes: (trigger, command) => "pull" in trigger && command?.kind !== "mistyped",
  needsIssue: true,
  needsModel: true,
  turn: "pull-request",

  async screen(deps, request) {
    const { commands } = deps;
    const { forge, trigger: first, command, pull, issue } = request;
    // A job that passes may be the last one that an earlier failure was waiting for.
    if (first.kind === "ci" && first.noFailure && !(await hasFailures(forge, first.commit))) return "ignored";
    if (first.kind === "pull-comment" && first.isAnswer) {
      if (pull?.state !== "open" || !(await answersQuestion(deps, request, first))) return "ignored";
    }
    const { trigger, comments, bases }: WholeRequest =
      first.kind === "review"
        ? await wholeReview(forge, first, commands)
        : {
            trigger: first,
            comments: "comment" in first ? [first.comment] : [],
            bases: [optionsOf(first, command).base],
          };
    const why = whyNot(pull, issue, bases);
    // A review of a pull request that has been closed asks nothing of Fix-Me, unless it says so.
    if (why && comments.length === 0 && !commandOf(trigger, commands)) return "ignored";
    return { trigger, comments, refusal: why === null ? null : refusal(why) };
  },

  async plan({ services }, job) {
    const { trigger } = job.lease.run;
    const pull = "pull" in trigger ? await job.forge.readPullRequest(trigger.pull) : null;
    if (pull?.state === "open" && trigger.kind === "ci" && trigger.commit === pull.head && job.past.length === 0) {
      const later = await postponement(job, trigger);
      // One run that waits for the checks is enough, and each failure has one.
      if (later) return trigger.noFailure ? null : later;
    }
    return pull && planFollowUp(services, job, pull);
  },
};

export async function planFollowUp(
  services: Services,
  given: QueuedJob & OnIssue,
  pull: PullRequestState,
): Promise<RunPlan | null> {
  const { branch } = pull;
  const job = { ...given, pull, branch, command: given.command?.kind === "run" ? given.command : null };
  const withdrawn = pull.state !== "open" && job.past.length === 0 ? `the pull request was ${pull.state}` : null;
  if (!withdrawn && !(await deservesFollowUp(job))) return null;
  return { branch, pull, withdrawn, run: () => followUp(services, job) };
}

/** Whichever of a review's events came first stands for all of it. */
async function wholeReview(
  forge: Collaboration,
  first: Extract<PullTrigger, { kind: "review" }>,
  specs: CommandSpec[],
): Promise<WholeRequest> {
  const summary = first.text || (await forge.readReview(first.pull, first.review));
  const lines = (await forge.readThreads(first.pull))
    .flatMap(({ comments }) => comments)
    .filter(({ review }) => review === first.review)
    .flatMap(({ id, body }) => {
      const command = commandIn(body, specs);
      return command?.kind === "run" ? [{ ...command, id }] : [];
    });
  // Any other command in the summary is answered by its own event.
  const text = (commandIn(summary, specs)?.kind ?? "run") === "run" ? summary : "";
  const trigger = { ...first, text, budget: lines.find(({ budget }) => budget !== null)?.budget ?? undefined };
  return {
    trigger,
    comments: lines.map(({ id }) => ({ kind: "line", id })),
    bases: [optionsOf(trigger, commandIn(text, specs)), ...lines].map(({ base }) => base),
  };
}

function whyNot(pull: PullRequestState | null, issue: number | null, bases: (string | null)[]): string | null {
  if (issue === null || pull?.state !== "open") return NOT_OURS;
  const other = bases.find((base) => base !== null && base !== pull.base);
  if (!other) return null;
  return `This pull request is for ${code(pull.base)}. To fix ${code(other)} too, give that command on #${issue}.`;
}
