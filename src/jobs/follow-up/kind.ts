import { type CommandSpec, commandIn } from "../../core/command.js";
import { code } from "../../core/markdown/safe.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { CommentRef, GitHubTrigger, PullTrigger } from "../../core/run.js";
import { labelling } from "../backlog/outcome-label.js";
import type { Declined, QueuedJob, QueuedKind, RunPlan } from "../kind.js";
import type { OnIssue } from "../run/job.js";
import type { Services } from "../run/services.js";
import { commandOf, optionsOf, refusal } from "../worker/admit.js";
import { answersQuestion } from "./answer.js";
import { asksOf, isEmpty } from "./asks.js";
import { hasFailures, postponement } from "./ci.js";
import { followUp } from "./follow-up.js";
import { type FollowUpJob, historyOf } from "./record.js";
import { whyNotRebase } from "./rewrite.js";
import { deservesFollowUp } from "./wanted.js";

/** A request for work, with the comments that made it and the branches that they name. */
interface WholeRequest {
  trigger: GitHubTrigger;
  comments: CommentRef[];
  bases: (string | null)[];
}

/** A review, a command, an answer or failing CI on one of Fix-Me's pull requests, or a command or an answer on a person's. */
export const followUpKind: QueuedKind = {
  name: "follow-up",
  lane: "work",
  commands: [
    {
      verb: "rebase",
      ownOptions: { squash: null },
      options: ["budget"],
      help: "Rebases its own commits on their base, or makes them one.",
      guesses: ["squash"],
    },
  ],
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
    const why = whyNot(pull, issue, command?.kind === "verb", bases);
    // A review of a person's pull request, or of a closed one, asks nothing of Fix-Me unless it says so.
    if ((why || !pull?.own) && comments.length === 0 && !commandOf(trigger, commands)) return "ignored";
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
): Promise<RunPlan | Declined | null> {
  const { branch } = pull;
  const { command } = given;
  const job = {
    ...given,
    pull,
    branch,
    command: command?.kind === "run" ? command : null,
    ...(command?.kind === "verb" && { rebase: { squash: "squash" in command.given } }),
  };
  const withdrawn = pull.state !== "open" && job.past.length === 0 ? `the pull request was ${pull.state}` : null;
  if (!withdrawn && !(await deservesFollowUp(job))) return null;
  const obstacle = !withdrawn && job.past.length === 0 && (await obstacleTo(job));
  if (obstacle) return { refusal: obstacle };
  const run = () => followUp(services, job);
  // A follow-up that pushed nothing leaves the issue's outcome as it was.
  return pull.own
    ? { branch, pull, withdrawn, run: labelling(job, run, ["fixed", "unverified"]) }
    : { pull, withdrawn, run };
}

async function obstacleTo(job: FollowUpJob): Promise<string | null> {
  if (job.rebase) return whyNotRebase(job);
  if (job.pull.own || !isEmpty(await asksOf(job, await historyOf(job.lease.run, job.pull.number)))) return null;
  return "Fix-Me found nothing to do here, and spent nothing. Say what to change, as in `/fix-me add a test for the empty list`.";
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

function whyNot(
  pull: PullRequestState | null,
  issue: number | null,
  isRebase: boolean,
  bases: (string | null)[],
): string | null {
  if (!pull) return "`/fix-me rebase` works on one of Fix-Me's pull requests, so comment it there.";
  if (pull.state !== "open") return `Fix-Me did not start, because this pull request is ${pull.state}.`;
  if (pull.own && issue === null)
    return "This pull request only copies another. Push your change to its branch, or ask for it on the original.";
  if (!pull.own && isRebase)
    return "Fix-Me never rewrites people's commits. Ask the author to rebase, or use GitHub's **Update branch**.";
  const other = bases.find((base) => base !== null && base !== pull.base);
  if (!other) return null;
  const instead = issue
    ? `To fix ${code(other)} too, give that command on #${issue}.`
    : "Comment again without `--base`.";
  return `This pull request is for ${code(pull.base)}. ${instead}`;
}
