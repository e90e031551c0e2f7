import type { RunResult } from "../../core/journal/result.js";
import { fitted, paragraphs } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import { QUESTION_KEY, type Question, type UnusedBudget } from "../../core/question.js";
import { withdrawal } from "../../core/run.js";
import type { JobRequest, Screening } from "../kind.js";
import { howToRetry } from "../publish/comment.js";
import { noteList } from "../publish/sections.js";
import type { IssueJob } from "../run/job.js";
import type { FixState } from "../run/state.js";
import { commandOf } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";

/** The status of a run that asks. Notes on set-up stand here, since the question's reader cannot act on them. */
export function renderAsked({ notes }: FixState): string {
  return paragraphs(
    "**Fix-Me has asked a question** below, and has tried no fix.",
    ...noteList(notes.filter(({ kind }) => kind === "set-up")),
  );
}

/** A run that ended `needs_info` asks in a comment of its own, since an edit of its status would notify nobody. */
export function withQuestion(job: IssueJob, state: FixState, result: RunResult): RunResult {
  const question = questionOf(job, state, result);
  const comments = [questionComment(job, state, question?.allowance)];
  return { ...result, comments, ...(question && { question }) };
}

/** Without an `allowance`, the answer resumes nothing by itself. */
function questionComment(
  { issue: { author } }: IssueJob,
  state: FixState,
  allowance?: UnusedBudget | null,
): RunResult["comments"][number] {
  const body = fitted(
    [
      `${author && !author.endsWith("[bot]") ? `@${author} ` : ""}**Fix-Me needs more information** to reproduce this.`,
      prose(state.report?.summary ?? "", 5000),
    ],
    noteList(state.notes.filter(({ kind }) => kind !== "set-up")),
    [`**Next:** ${nextStep(state, allowance)}`],
  );
  return { key: `${QUESTION_KEY}${state.run}`, body };
}

/** Null where no App would hear the answer, or nothing is left to go on with. */
function questionOf({ lease, config }: IssueJob, state: FixState, { spend }: RunResult): Question | null {
  const { trigger } = lease.run;
  if (trigger.kind === "command-line") return null;
  const usd = config.budget.usd_per_issue - (spend.usd ?? 0);
  const tokens = config.budget.tokens - spend.inputTokens - spend.outputTokens;
  if (tokens <= 0 || (usd <= 0 && spend.usd)) return null;
  const before = trigger.kind === "comment" ? trigger.resumes : undefined;
  const authorMayResume = !before || (before.authorMayResume && before.answeredBy === trigger.sender);
  return { starter: trigger.sender, allowance: { usd, tokens, base: state.retry.base, authorMayResume } };
}

function nextStep(state: FixState, allowance: UnusedBudget | null | undefined): string {
  if (allowance?.authorMayResume) return "answer in a comment here, and Fix-Me goes on by itself.";
  if (allowance) return "answer in a comment here. Fix-Me goes on once a maintainer has commented too.";
  return `answer in a comment here. A maintainer can then ${howToRetry(state)}.`;
}

/** Lets a comment resume the run that asked, if it is from a maintainer or, once, from the issue's author. */
export async function screenAnswer(
  { store, commands }: JobDeps,
  { forge, trigger }: JobRequest,
): Promise<Screening | "ignored"> {
  if (trigger.kind !== "comment" || !trigger.isAnswer) return {};
  const question = await store.backlog.openQuestion(trigger);
  if (!question?.allowance) return "ignored";
  const { starter, allowance, trigger: approved } = question;
  const issue = await forge.readIssue();
  if (withdrawal(issue, approved)) return "ignored";

  const command = commandOf(approved, commands);
  const resumes = { ...allowance, answeredBy: trigger.sender, ...(command?.kind === "verb" && { verb: command.verb }) };
  if (await forge.mayWrite(trigger.sender)) return { trigger: { ...trigger, resumes } };
  if (trigger.sender !== issue?.author || !allowance.authorMayResume || !(await forge.mayWrite(starter)))
    return "ignored";
  // The run stays about the text that the maintainer saw. What its author has made of it since is part of the answer.
  const { title, body } = "title" in approved ? approved : trigger;
  const text = paragraphs(
    trigger.text,
    trigger.body !== body && `(I have edited the issue to say:)\n\n${trigger.body.replace(/^(?=.)/gm, "> ")}`,
  );
  return { trigger: { ...trigger, title, body, text, sender: starter, resumes } };
}
