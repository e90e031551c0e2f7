import type { IssueComment } from "../../core/issue.js";
import type { ReviewThread } from "../../core/ports/collaboration.js";
import type { Report } from "../../core/report.js";
import { textOf } from "../../core/text.js";
import { feedbackOn, type Verdict } from "../../core/verdict.js";
import { type Briefing, literal, quoted, threadText } from "../briefing/briefing.js";
import { standingOf, threadWithin } from "../briefing/thread.js";
import type { RevisionBase } from "../judging/revision.js";
import type { JudgingContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";

/** What a follow-up is to deal with. */
export interface Asks {
  /** From people who may write. */
  instructions: string[];
  /** Each has a comment from someone who may write, and gets an answer. */
  threads: ReviewThread[];
  /** CI's own words, untrusted. */
  failures: { name: string; log: string }[];
}

export interface FollowUpTask {
  briefing: Briefing;
  report: Report | null;
  /** `description` is null on a person's pull request, whose own words stand in the issue's place. */
  pull: { title: string; description: string | null };
  revisionBase: RevisionBase;
  asks: Asks;
  /** All else that has been said on the pull request. */
  discussion: IssueComment[];
  /** What fails in CI, when the follow-up is not its repair. A request may well be about it. */
  alsoFailing: Asks["failures"];
  /** The verdict on the branch as it stands, if it was judged and failed. */
  failing: Verdict | null;
}

/** Characters for all threads' comments together, and for all logs. */
const ROOM = 40_000;

export function idOf({ comments }: ReviewThread): number {
  return comments[0]?.id ?? 0;
}

function said(comment: IssueComment, limit: number): object {
  return { author: comment.author, from: standingOf(comment, null), body: quoted(comment.body, limit) };
}

function logs(failures: Asks["failures"], room: number): string[] {
  return failures.map(({ name, log }) => literal(`${name}\n\n${log}`, room / failures.length));
}

function spanOf({ line, firstLine }: ReviewThread): number {
  return line && firstLine ? Math.max(0, line - firstLine) : 0;
}

/** A suggestion replaces just these lines. */
function placeOf(thread: ReviewThread): string {
  const { path, line, firstLine } = thread;
  return line === null ? path : `${path}:${spanOf(thread) > 0 ? `${firstLine}-` : ""}${line}`;
}

export async function taskText({ repository, base }: JudgingContext, task: FollowUpTask): Promise<string> {
  const { briefing, report, revisionBase, asks, discussion, alsoFailing, failing } = task;
  const share = Math.max(300, Math.floor(ROOM / asks.threads.flatMap(({ comments }) => comments).length));
  return prompt("follow-up", "task", {
    briefing: briefing.text,
    report,
    isOwn: task.pull.description !== null,
    wording: quoted(`${task.pull.title}\n\n${task.pull.description}`, 5000),
    subjects: briefing.subjects.slice(0, 6),
    diff: literal(textOf(await repository.diff(base, revisionBase.start)), 16_000),
    reproduction: revisionBase.frozen?.reproduction ?? revisionBase.recovered ?? null,
    change: revisionBase.change ? { ...revisionBase.change, test: literal(revisionBase.change.test, 4000) } : null,
    discussion: threadText(threadWithin(discussion, null, ROOM / 2)),
    conflicts: revisionBase.merging?.conflicts ?? [],
    failing: failing && literal(feedbackOn(failing, 6000), 8000),
    failures: logs(asks.failures, ROOM),
    alsoFailing: logs(alsoFailing, ROOM / 2),
    instructions: asks.instructions.map((text) => quoted(text, 12_000)),
    threads: asks.threads.map((thread) => ({
      id: idOf(thread),
      place: literal(placeOf(thread), 500),
      hunk: literal(
        thread.diffHunk
          .split("\n")
          .slice(-8 - spanOf(thread))
          .join("\n"),
        4000,
      ),
      comments: thread.comments.map((comment) => said(comment, share)),
    })),
  });
}
