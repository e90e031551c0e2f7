import { type Asks, idOf } from "../../agents/roles/follow-up-task.js";
import type { IssueComment } from "../../core/issue.js";
import type { ReviewComment, ReviewThread } from "../../core/ports/collaboration.js";
import type { Trigger } from "../../core/run.js";
import { failureLogs } from "./ci.js";
import type { EarlierRuns, FollowUpJob } from "./record.js";

/** A retry brings the branch up to date, and takes up what the last follow-up left undone. */
export function isRetry({ lease, command }: Pick<FollowUpJob, "lease" | "command">): boolean {
  return !("pull" in lease.run.trigger) || command?.retry === true;
}

export function isEmpty({ instructions, threads, failures }: Asks): boolean {
  return instructions.length + threads.length + failures.length === 0;
}

/** All that a trigger asks for. Only the words of people who may write are asks. */
export async function asksOf(job: FollowUpJob, { answered, unmet }: EarlierRuns): Promise<Asks> {
  const { forge, pull, lease, command } = job;
  const { trigger } = lease.run;
  if (trigger.kind === "ci") return { instructions: [], threads: [], failures: await failureLogs(job, trigger.commit) };
  if (job.rebase) return { instructions: [], threads: [], failures: [] };

  const left = isRetry(job) ? unmet : null;
  const awaits = ({ id, trusted, own }: ReviewComment): boolean => trusted && !own && !answered.includes(id);
  const isOnWhole = command !== null && !("thread" in trigger) && !isRetry(job);
  const isNamed = (thread: ReviewThread): boolean =>
    trigger.kind === "review"
      ? thread.comments.some((comment) => comment.review === trigger.review && awaits(comment))
      : "thread" in trigger && trigger.thread === idOf(thread);
  const isOpenAsk = (thread: ReviewThread): boolean =>
    left?.threads.some((earlier) => idOf(earlier) === idOf(thread)) || (isOnWhole && thread.comments.some(awaits));
  const isAsked = (thread: ReviewThread): boolean => isNamed(thread) || (!thread.resolved && isOpenAsk(thread));
  const words = command?.instructions ?? maintainersWords(trigger);
  return {
    instructions: [...(left?.instructions ?? []), words].filter((text) => text !== ""),
    threads: (await forge.readThreads(pull.number)).filter(isAsked),
    failures: left?.failures ?? [],
  };
}

/** An answer in a thread is read there, after its question. One from the issue's author is read in the issue, as theirs. */
function maintainersWords(trigger: Trigger): string {
  if (trigger.kind === "comment" && trigger.resumes && trigger.resumes.answeredBy !== trigger.sender) return "";
  return "text" in trigger && !("thread" in trigger) ? trigger.text.trim() : "";
}

/** What else people have said on the pull request, in threads that are still open and below it. */
export async function discussionOf({ forge, pull }: FollowUpJob, asks: Asks): Promise<IssueComment[]> {
  const asked = asks.threads.map(idOf);
  const inThreads = (await forge.readThreads(pull.number))
    .filter((thread) => !thread.resolved && !asked.includes(idOf(thread)))
    .flatMap(({ path, comments }) => comments.map((comment) => ({ ...comment, body: `On ${path}: ${comment.body}` })));
  return [...inThreads, ...(await forge.readDiscussion(pull.number))];
}
