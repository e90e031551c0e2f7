import type { RunResult } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { QUESTION_KEY, questionsIn } from "../../core/question.js";
import type { PullTrigger } from "../../core/run.js";
import type { JobRequest } from "../kind.js";
import type { JobDeps } from "../worker/job-deps.js";
import type { FollowUpJob } from "./record.js";

/** Whether a maintainer's plain comment is the first since Fix-Me asked something in that place, with no stop between. */
export async function answersQuestion(
  { store }: JobDeps,
  { forge, issue }: JobRequest,
  trigger: Extract<PullTrigger, { kind: "pull-comment" }>,
): Promise<boolean> {
  if (!trigger.thread) return (await store.backlog.openQuestion(trigger)) !== null;
  const thread = (await forge.readThreads(trigger.pull)).find(({ comments }) => comments[0]?.id === trigger.thread);
  const before = thread?.comments.findLast(({ id, own, trusted }) => id < trigger.comment.id && (own || trusted));
  if (!before?.own || questionsIn(before.body).length === 0) return false;
  return !(await store.backlog.isWithdrawnIn({ ...trigger, issue: issue ?? trigger.pull }, trigger.thread));
}

/** A question in a follow-up's summary is asked again in a new comment, which notifies whoever is to answer it. */
export function withQuestion({ pull, starter, lease }: FollowUpJob, summary: string, result: RunResult): RunResult {
  const questions = questionsIn(summary);
  if (questions.length === 0 || !starter || result.followUp?.replies.some(({ body }) => questionsIn(body).length > 0))
    return result;
  const body = paragraphs(
    `@${starter} **Fix-Me has a question.**`,
    prose(paragraphs(...questions), 3000),
    // A run that was asked for on the issue is not looked for under its pull request.
    "pull" in lease.run.trigger
      ? "**Next:** a maintainer's next comment here is taken as the answer, and starts a follow-up."
      : "**Next:** a maintainer can comment `/fix-me` here, with the answer.",
  );
  const asked = { key: `${QUESTION_KEY}${lease.run.id}`, body, on: { number: pull.number, url: pull.url } };
  return { ...result, comments: [...result.comments, asked], question: { starter, allowance: null } };
}
