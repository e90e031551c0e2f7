import type { JudgingContext } from "../../agents/loop/context.js";
import type { PullRequestHistory } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { prose } from "../../core/markdown/safe.js";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import { SUMMARY_REGION, summaryText } from "../publish/pull-request.js";
import { regionIn, withRegions } from "../publish/regions.js";
import { asSubject, type FollowUpRun } from "./change.js";

type Wording = NonNullable<PullRequestHistory["wording"]>;

function formerWording({ history, job }: FollowUpRun): Wording {
  return history.latest?.wording ?? { title: job.pull.title, summary: "" };
}

/** What a follow-up adds to a description that it does not replace. */
function addition({ facts: { said, judged, merging } }: FollowUpRun): string {
  const commit = judged && !merging ? [said?.title?.trim().replace(/\.?$/, "."), said?.commit_body?.trim()] : [];
  const text = said?.pull_request?.description?.trim() || commit.filter((part) => part && part !== ".").join(" ");
  return text && `Since then: ${text}`;
}

/** The title and the summary that fit the pull request once this follow-up has changed it. */
export async function reworded(run: FollowUpRun, context: JudgingContext): Promise<Wording> {
  const former = formerWording(run);
  const { title, description } = run.facts.said?.pull_request ?? {};
  return {
    title: title?.trim() ? await asSubject(context, title) : former.title,
    summary: description?.trim() || paragraphs(former.summary, addition(run)),
  };
}

/** The pull request with the new wording. A title that a person has changed stays, and their summary is only added to. */
export function withWording(pull: PullRequestState, run: FollowUpRun): Pick<PullRequestState, "title" | "body"> {
  const former = formerWording(run);
  const { wording = former } = run.facts;
  const title = pull.title === former.title ? wording.title : pull.title;
  const present = regionIn(pull.body, SUMMARY_REGION)?.replaceAll("\r\n", "\n");
  const [wanted, added] = [summaryText(wording.summary), prose(addition(run), 5000)];
  if (wording.summary === former.summary || present === wanted || (added && present?.endsWith(added)))
    return { title, body: pull.body };
  const summary = present === summaryText(former.summary) ? wanted : paragraphs(present, added);
  return { title, body: withRegions(pull.body, { [SUMMARY_REGION]: summary }) };
}
