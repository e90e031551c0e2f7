import type { RunContext } from "../../../agents/loop/context.js";
import { discuss, lastWords, type Turn } from "../../../agents/loop/group-chat.js";
import { prompt } from "../../../agents/loop/prompts.js";
import type { Assignment, Pipeline } from "../../../agents/pipeline.js";
import { breakTie } from "../../../agents/roles/tie-break.js";
import type { Attempt } from "../../../core/attempt.js";
import { folded, paragraphs } from "../../../core/markdown/layout.js";
import { code, prose } from "../../../core/markdown/safe.js";
import { count, oneLine } from "../../../core/text.js";
import type { Verdict } from "../../../core/verdict.js";
import { reasonToDoWithout } from "./doing-without.js";

export interface ReviewRequest {
  pipeline: Pipeline;
  assignment: Assignment;
  /** The number of a further attempt. */
  next: number;
  onAttempt(attempt: Attempt): Promise<void>;
  onNote(note: string): void;
}

/** From the best patches, which all passed equally, to the one to publish. Only the judge gives verdicts. */
export async function review(
  context: RunContext,
  request: ReviewRequest,
  tied: [Attempt, ...Attempt[]],
): Promise<Attempt> {
  let [chosen] = tied;
  try {
    const choice = tied.length > 1 && (await breakTie(context, request.assignment, tied));
    if (choice) {
      chosen = choice.attempt;
      const reason = prose(`The reviewer chose attempt ${chosen.number}: ${oneLine(choice.reason, 300)}`, 1000);
      request.onNote(`${count(tied.length, "attempt")} did equally well in the tests. ${reason}`);
    }
    return context.config.review.method === "none" ? chosen : await discussAndRework(context, request, chosen);
  } catch (error) {
    // A patch that has passed is not lost because the time or a sandbox ran out on an opinion of it.
    const why = prose(reasonToDoWithout(context.signal, error), 600);
    request.onNote(`The agents' review was cut short, so the patch is as it was before it. ${why}`);
    return chosen;
  }
}

async function discussAndRework(context: RunContext, request: ReviewRequest, chosen: Attempt): Promise<Attempt> {
  const { pipeline, assignment, next, onAttempt, onNote } = request;
  const words = lastWords(await discuss(context, assignment, chosen));
  if (words.length === 0) {
    onNote("The agents' review did not take place: no model answered within the run's budget.");
    return chosen;
  }
  const requests = words.filter(({ stance }) => stance === "change");
  if (requests.length === 0) {
    onNote(gist("no change was asked for", words));
    return chosen;
  }

  const rework = { patch: chosen.verdict.patch, requests: prompt("review", "requests", { requests }) };
  const attempt = await pipeline.attempt(context, assignment, { number: next, intention: null, history: "", rework });
  await onAttempt({ ...attempt, intention: "What the review asked for" });
  const shortfall = shortfallOf(attempt, chosen.verdict);
  const outcome = shortfall ? `${shortfall}, so the patch is as it was` : "is the one offered here";
  onNote(gist(`changes were asked for; attempt ${next} ${outcome}`, words));
  return shortfall ? chosen : attempt;
}

/** Why a reworked patch may not replace the one whose verdict this is. An unverified one has a finding for each gap. */
function shortfallOf({ verdict, stopped }: Attempt, before: Verdict): string | undefined {
  if (stopped) return "was not finished";
  if (verdict.result === "failed" || verdict.findings.length > before.findings.length) return "did worse in the tests";
  return verdict.tree === before.tree ? "changed nothing" : undefined;
}

function gist(outcome: string, words: Turn[]): string {
  const said = words.map(({ speaker, stance, remark }) =>
    paragraphs(`${code(speaker)} ${stance === "approve" ? "approves" : "asks for a change"}:`, prose(remark, 700)),
  );
  return folded(
    `The agents' review: ${outcome}`,
    paragraphs(...said, "These are models' opinions, and no part of the proof."),
  );
}
