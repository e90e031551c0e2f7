import type { Merging } from "../../agents/judging/conflicts.js";
import type { Judged } from "../../agents/judging/revision.js";
import type { Said } from "../../agents/roles/follow-up.js";
import { type Asks, idOf } from "../../agents/roles/follow-up-task.js";
import type { RunResult } from "../../core/journal/result.js";
import { describeLeftOut } from "../../core/left-out.js";
import { bullets, fitted, paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import type { ReviewThread } from "../../core/ports/collaboration.js";
import type { FileChange } from "../../core/ports/repository.js";
import { dollars } from "../../core/text.js";
import { type BillServices, billOf, pullRequestRecordOf } from "../publish/announce.js";
import { howToRetry, offer, whyStopped } from "../publish/comment.js";
import { headline } from "../publish/headline.js";
import { holdNote } from "../publish/hold.js";
import { codeList, describeChange, findingList, noteList } from "../publish/sections.js";
import { type FixState, STATUS_KEY, type Stopped, statusPlace } from "../run/state.js";
import type { FollowUpJob } from "./record.js";

export type FollowUpEnding =
  { outcome: "fixed" | "unverified" } | { outcome: "answered" } | { outcome: "not_fixed"; stuck?: string } | Stopped;

/** What a follow-up has done so far. However it ends, what it says is written from this. */
export interface FollowUpFacts {
  asks: Asks | null;
  merging: Merging | null;
  said: Said | null;
  judged: Judged | null;
  /** `replaces`: the branch was started again, on a base that has lost commits. */
  pushed: { commit: string; changes: FileChange[]; replaces?: true } | null;
}

type Part = string | false | null | undefined;

export async function writeUp(
  services: BillServices,
  job: FollowUpJob,
  state: FixState,
  facts: FollowUpFacts,
  ending: FollowUpEnding,
): Promise<RunResult> {
  const { asks, judged, pushed } = facts;
  const { trigger } = job.lease.run;
  const pull = { number: job.pull.number, url: job.pull.url };
  const { spend, cost } = await billOf(services, job, { followUp: true });
  const isPublished = pushed !== null || ending.outcome === "fixed" || ending.outcome === "unverified";
  const isDone = isPublished || ending.outcome === "answered";
  const report = fitted(opening(state, facts, ending), noteList(state.notes), [
    spend.usd !== null && `<sub>This follow-up cost ${dollars(spend.usd)}.</sub>`,
  ]);
  const place = statusPlace(state.run, pull);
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
    patch: judged && judged.verdict.result !== "failed" ? judged.verdict.patch : null,
    pullRequest: pull,
    standing:
      isPublished && judged
        ? {
            ...pullRequestRecordOf(
              { ...state, reproduction: judged.reproduction },
              judged.verdict,
              judged.note !== null,
            ),
            starter: job.starter,
          }
        : undefined,
    comments: [
      { key: "cost", body: cost, on: pull },
      ...("pull" in trigger ? [] : [onIssue]),
      { ...place, body: report },
    ],
    followUp: {
      repaired: trigger.kind === "ci" ? trigger.commit : null,
      answered: isDone ? threads.flatMap(({ comments }) => comments.map(({ id }) => id)) : [],
      unmet: isDone ? null : asks,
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

/** The model's words, and then what git shows to be so. */
function answer(thread: ReviewThread, { said, pushed }: FollowUpFacts): string {
  const reply = said?.replies?.find((each) => each.thread === idOf(thread))?.reply.trim();
  const touches = pushed?.changes.some(({ path }) => path === thread.path);
  return paragraphs(
    !reply && "Fix-Me has no separate answer to this thread. Of the whole follow-up, it says:",
    prose(reply || (said?.summary ?? ""), 3000),
    pushed
      ? `<sub>Fix-Me pushed ${pushed.commit.slice(0, 7)}, which ${touches ? "changes" : "does not change"} this file.</sub>`
      : "<sub>Fix-Me pushed no change.</sub>",
  );
}

function opening(state: FixState, facts: FollowUpFacts, ending: FollowUpEnding): Part[] {
  const { asks, said, judged, pushed } = facts;
  const summary = said && prose(said.summary, 5000);
  const failures = asks?.failures.map(({ name }) => name) ?? [];
  const cause = failures.length > 0 && `CI failed: ${codeList(failures, 5)}.`;
  const leftOut = describeLeftOut(judged?.verdict.leftOut ?? said?.leftOut ?? []);
  switch (ending.outcome) {
    case "answered":
      return ["**Fix-Me answers,** and has pushed no change.", cause, summary, ...leftOut];
    case "fixed":
    case "unverified":
      return [
        whatWasPushed(state, facts),
        cause,
        summary,
        !facts.merging && bullets(pushed?.changes.map(describeChange) ?? [], 10),
        judged && paragraphs(headline(judged.verdict, state), findingList(judged.verdict.findings)),
        ...leftOut,
        pushed && holdNote(state),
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

const WHOLE_PATCH = "The pull request with the change that was not pushed, as one patch on its base";

function whatWasPushed({ base }: FixState, { pushed, merging }: FollowUpFacts): string {
  if (!pushed) return "**Fix-Me judged the branch again,** and had nothing to push.";
  const commit = pushed.commit.slice(0, 7);
  if (pushed.replaces) return `**Fix-Me pushed ${commit},** which replaces its earlier commits.`;
  if (!merging) return `**Fix-Me pushed ${commit}.**`;
  const conflicts =
    merging.conflicts.length > 0 ? ` Please check how it resolved ${codeList(merging.conflicts, 8)}.` : "";
  return `**Fix-Me pushed ${commit},** which merges ${code(base?.branch ?? "")} into the branch.${conflicts}`;
}
