import type { Merging } from "../../agents/judging/conflicts.js";
import type { Judged } from "../../agents/judging/revision.js";
import type { Said } from "../../agents/roles/follow-up.js";
import { type Asks, idOf } from "../../agents/roles/follow-up-task.js";
import { evidenceOf } from "../../core/evidence.js";
import type { PullRequestHistory, RunResult } from "../../core/journal/result.js";
import { describeLeftOut } from "../../core/left-out.js";
import { bullets, fitted, paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import type { ReviewThread } from "../../core/ports/collaboration.js";
import type { FileChange } from "../../core/ports/repository.js";
import { questionsIn } from "../../core/question.js";
import type { Patch } from "../../core/report.js";
import { dollars } from "../../core/text.js";
import { type BillServices, billOf, pullRequestRecordOf } from "../publish/announce.js";
import { howToRetry, offer, whyStopped } from "../publish/comment.js";
import { extentOf, headline, type JudgedCode, nameOfCode } from "../publish/headline.js";
import { holdNote } from "../publish/hold.js";
import { newNotes } from "../publish/pull-request.js";
import { codeList, describeChange, findingList } from "../publish/sections.js";
import { type FixState, STATUS_KEY, type Stopped, statusPlace } from "../run/state.js";
import type { EarlierRuns, FollowUpJob } from "./record.js";

export type FollowUpEnding =
  { outcome: "fixed" | "unverified" } | { outcome: "answered" } | { outcome: "not_fixed"; stuck?: string } | Stopped;

/** What a follow-up has done so far. However it ends, what it says is written from this. */
export interface FollowUpFacts {
  asks: Asks | null;
  merging: Merging | null;
  said: Said | null;
  judged: Judged | null;
  /** `replaces` says why Fix-Me's earlier commits are gone, if they are. */
  pushed: { commit: string; changes: FileChange[]; replaces?: "lost-base" | "rebased" | "squashed" } | null;
  /** On a person's pull request: the change to its `head` that was not pushed, and why. */
  offered?: { why: string; head: string; patch: Patch; isSuggested: boolean };
  /** The title and summary that fit the change. */
  wording?: PullRequestHistory["wording"];
}

type Part = string | false | null | undefined;

export async function writeUp(
  services: BillServices,
  job: FollowUpJob,
  state: FixState,
  facts: FollowUpFacts,
  ending: FollowUpEnding,
  { latest }: EarlierRuns,
): Promise<RunResult> {
  const { asks, judged, pushed } = facts;
  const { trigger } = job.lease.run;
  const pull = { number: job.pull.number, url: job.pull.url };
  const { spend, cost } = await billOf(services, job, { followUp: true });
  const isPublished = pushed !== null || ending.outcome === "fixed" || ending.outcome === "unverified";
  const isDone = isPublished || ending.outcome === "answered";
  const report = fitted(opening(state, facts, ending, job.pull.own), newNotes(state, job.pull.body), [
    spend.usd !== null && `<sub>This follow-up cost ${dollars(spend.usd)}.</sub>`,
  ]);
  const place = statusPlace(state.run, pull);
  const reworded =
    ending.outcome === "answered" && latest && facts.wording ? { ...latest, wording: facts.wording } : undefined;
  const threads = asks?.threads ?? [];
  const onIssue = { key: STATUS_KEY, body: `**Fix-Me followed up on #${pull.number},** and says there how it went.` };
  return {
    outcome: ending.outcome,
    cap: "cap" in ending ? ending.cap : null,
    attempts: judged ? 1 : 0,
    chosenAttempt: null,
    failedIntentions: [],
    spend,
    report,
    cost,
    patch: facts.offered?.patch ?? (judged && judged.verdict.result !== "failed" ? judged.verdict.patch : null),
    commit: pushed?.commit,
    ...(judged?.verdict.measurements && { evidence: evidenceOf(judged.verdict.measurements, judged.verdict.evidence) }),
    pullRequest: pull,
    standing:
      isPublished && judged && job.pull.own
        ? {
            ...pullRequestRecordOf(
              { ...state, reproduction: judged.reproduction },
              judged.verdict,
              judged.note !== null,
            ),
            wording: facts.wording,
            starter: job.starter,
          }
        : reworded,
    comments: [
      { key: "cost", body: cost, on: pull },
      ...("pull" in trigger ? [] : [onIssue]),
      { ...place, body: report },
    ],
    followUp: {
      repaired: trigger.kind === "ci" ? trigger.commit : null,
      answered: isDone ? threads.flatMap(({ comments }) => comments.map(({ id }) => id)) : [],
      unmet: isDone ? null : asks,
      resolved: isDone ? threads.filter((thread) => isSettled(thread, facts)).map(idOf) : [],
      replies: threads.map((thread) => ({
        pull: pull.number,
        thread: idOf(thread),
        key: place.key,
        body: isDone ? answer(thread, facts) : UNDONE,
      })),
    },
  };
}

const UNDONE = "Fix-Me did not get this done, and pushed nothing. Its comment on the pull request says why.";

/** A thread is settled by a pushed change. One that was only answered, or that holds a question, is for a person to close. */
function isSettled(thread: ReviewThread, { said, pushed }: FollowUpFacts): boolean {
  const reply = said?.replies?.find((each) => each.thread === idOf(thread));
  if (!pushed || !reply || questionsIn(reply.reply).length > 0) return false;
  return reply.done ?? pushed.changes.some(({ path }) => path === thread.path);
}

/** The model's words, and then what git shows to be so. */
function answer(thread: ReviewThread, { said, pushed, offered }: FollowUpFacts): string {
  const reply = said?.replies?.find((each) => each.thread === idOf(thread))?.reply.trim();
  const touches = pushed?.changes.some(({ path }) => path === thread.path);
  return paragraphs(
    !reply && "Fix-Me has no separate answer to this thread. Of the whole follow-up, it says:",
    prose(reply || (said?.summary ?? ""), 3000),
    pushed
      ? `<sub>Fix-Me pushed ${pushed.commit.slice(0, 7)}, which ${touches ? "changes" : "does not change"} this file.</sub>`
      : `<sub>Fix-Me pushed no change${offered ? ", and offers one in its comment on the pull request" : ""}.</sub>`,
  );
}

function opening(state: FixState, facts: FollowUpFacts, ending: FollowUpEnding, isOwn: boolean): Part[] {
  const { asks, said, judged, pushed } = facts;
  const summary = said && prose(said.summary, 5000);
  const failures = asks?.failures.map(({ name }) => name) ?? [];
  const cause = failures.length > 0 && `This follows a failure of ${codeList(failures, 5)} in CI.`;
  const leftOut = describeLeftOut(judged?.verdict.leftOut ?? said?.leftOut ?? []);
  switch (ending.outcome) {
    case "answered":
      return [
        `**Fix-Me ${facts.wording ? "reworded the pull request" : "answers"},** and has pushed no change.`,
        cause,
        summary,
        ...leftOut,
      ];
    case "fixed":
    case "unverified":
      return [
        whatWasPushed(state, facts),
        cause,
        summary,
        !facts.merging && bullets(pushed?.changes.map(describeChange) ?? [], 10),
        judged &&
          verdictOf(judged, facts.offered ? { head: null, base: { commit: facts.offered.head } } : state, isOwn),
        ...leftOut,
        pushed && holdNote(state),
        ...(facts.offered ? howToTake(state, facts.offered) : []),
      ];
    case "not_fixed":
      return [
        `**Fix-Me pushed nothing,** because ${ending.stuck ? `its model was stopped: ${ending.stuck}` : "its change did not pass"}.`,
        cause,
        judged && findingList(judged.verdict.findings),
        ...leftOut,
        summary && paragraphs("What it tried:", summary),
        `**Next:** push the change yourself, comment \`/fix-me\` with a hint, or ${howToRetry(state)}.`,
        judged && !judged.verdict.measurements && offer(`${WHOLE_PATCH}, untested`, judged.verdict.patch),
      ];
    default:
      return [
        ...whyStopped(state, ending),
        pushed ? whatWasPushed(state, facts) : judged && offer(WHOLE_PATCH, judged.verdict.patch),
      ];
  }
}

/** A person's pull request has no issue to be fixed, so a missing reproduction is no fault there. */
function verdictOf({ verdict, reproduction }: Judged, judged: JudgedCode, isOwn: boolean): string {
  const { measurements, findings } = verdict;
  if (isOwn || reproduction || findings.length > 1 || !measurements)
    return paragraphs(headline(verdict, judged), findingList(findings));
  return `No existing test broke, and none was seen to depend on the change. ${extentOf(measurements, nameOfCode(judged))}`;
}

const WHOLE_PATCH = "The pull request with the change that was not pushed, as one patch on its base";

function howToTake({ run }: FixState, { head, patch, isSuggested }: NonNullable<FollowUpFacts["offered"]>): Part[] {
  const next = "**Next:** whoever may push to the branch can";
  if (isSuggested) return [`${next} add the suggestions to one batch, under **Files changed**, and commit it.`];
  const shown = offer(`The patch, on ${head.slice(0, 7)}`, patch);
  if (shown) return [`${next} apply this with \`git apply\`.`, shown];
  return [
    `**Next:** the patch cannot be shown here. Ask whoever operates Fix-Me for \`fix-me export ${run} --out DIR\`.`,
  ];
}

function whatWasPushed({ base }: FixState, { pushed, merging, offered }: FollowUpFacts): string {
  if (offered) return `**Fix-Me offers a change,** and has pushed nothing, because ${offered.why}.`;
  if (!pushed) return "**Fix-Me judged the branch again,** and had nothing to push.";
  const commit = pushed.commit.slice(0, 7);
  const onto = code(base?.branch ?? "");
  const conflicts = merging?.conflicts.length ? ` Please check how it resolved ${codeList(merging.conflicts, 8)}.` : "";
  switch (pushed.replaces) {
    case "lost-base":
      return `**Fix-Me pushed ${commit},** which replaces its earlier commits.`;
    case "rebased":
      return `**Fix-Me rebased the branch** on ${onto}, and its head is now ${commit}.${conflicts}`;
    case "squashed":
      return `**Fix-Me pushed ${commit},** one commit on ${onto} in place of its earlier ones.${conflicts}`;
    default:
      return merging
        ? `**Fix-Me pushed ${commit},** which merges ${onto} into the branch.${conflicts}`
        : `**Fix-Me pushed ${commit}.**`;
  }
}
