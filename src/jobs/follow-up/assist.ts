import type { JudgingContext } from "../../agents/loop/context.js";
import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import { code } from "../../core/markdown/safe.js";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import type { Checkout } from "../../core/ports/forge.js";
import { treeOf } from "../../judge/trees.js";
import { worded } from "../run/notes.js";
import type { Services } from "../run/services.js";
import { setUp } from "../run/stages.js";
import { withBaselines } from "../run/with-baselines.js";
import { pullChange } from "../verify/pull-change.js";
import { asksOf } from "./asks.js";
import { change, type FollowUpRun, messageFor } from "./change.js";
import { confirmOpen, land } from "./land.js";
import { suggestionsFor } from "./suggestions.js";
import type { FollowUpEnding, FollowUpFacts } from "./write-up.js";

/** A person's pull request stands in the issue's place. Its comments reach the agent as the follow-up's discussion. */
export function asIssue({ number, title, body, author }: PullRequestState): Issue {
  return { number, title, body, author, comments: [] };
}

/**
 * A follow-up on a person's pull request. It adds a commit where it may, and otherwise offers its change. It never
 * rewrites their commits, their title or their description.
 */
export async function assist(services: Services, run: FollowUpRun): Promise<FollowUpEnding> {
  const { job, history, facts, state, journal } = run;
  job.lease.signal.throwIfAborted();
  const asks = await journal.step("asks", "asks", () => asksOf(job, history));
  facts.asks = asks;
  const { checkout, head } = await begin(run);
  const revisionBase = { start: await checkout.repository.treeOf(head), merging: null, frozen: null, steered: true };

  return withBaselines(await setUp(services, job, run, checkout), async (context, baselines) => {
    run.update({ stage: "fix" });
    const judged = await change(run, context, baselines, { checkout, revisionBase, asks });
    if ("outcome" in judged) return judged;
    facts.judged = judged;
    if (judged.verdict.result === "failed") return { outcome: "not_fixed" };
    const tree = await treeOf(context, judged.verdict.patch);
    if (tree === revisionBase.start) return { outcome: "answered" };

    let why = await whyNotPush(run);
    // Fix-Me does not make a draft of a person's pull request, so what would be held is not pushed at all.
    state.isHeld = false;
    if (!why) {
      try {
        const landed = await land(
          job,
          context,
          baselines,
          run,
          { head, revisionBase, judged },
          await messageFor(run, context),
        );
        Object.assign(facts, { judged: landed.judged, pushed: landed });
        state.head = landed.commit;
      } catch (error) {
        rethrowOutage(error);
        if (!(error instanceof ExplainedError)) throw error;
        run.note(worded(code(error.message, 600)));
        why = "its push did not go through";
      }
    }
    if (why) facts.offered = await offerChange(run, context, { head, tree, why });
    return { outcome: facts.judged.verdict.result === "fixed" ? "fixed" : "unverified" };
  });
}

/** Only the base is set up. A resumed run stays on the commits that it began with. */
async function begin({ job, journal }: FollowUpRun): Promise<{ checkout: Checkout; head: string }> {
  const { forge, pull, lease, config, tuned, issue } = job;
  const { target, head: tip } = await pullChange(forge, pull).fetch(lease.signal);
  const { base, head = tip } = await journal.step("start", "start", async () => {
    const fork = await target.repository.mergeBase(tip, target.commit);
    if (!fork) throw new ExplainedError(`${code(pull.branch)} has no commit in common with ${code(pull.base)}.`);
    return { base: { branch: target.branch, commit: fork }, config, tuned, issue, pull: pull.number, head: tip };
  });
  return { checkout: { ...target, ...base }, head };
}

async function whyNotPush({ job: { forge, pull, config }, state }: FollowUpRun): Promise<string | null> {
  if (pull.isFork) return "it cannot push to a fork";
  if (state.isHeld) return "a push would start workflows on code that nobody has read";
  const isBase = [await forge.defaultBranch(), config.base_branch].includes(pull.branch);
  return isBase ? `it never pushes to ${code(pull.branch)}` : null;
}

async function offerChange(
  { job, state, update }: FollowUpRun,
  { repository, base }: JudgingContext,
  { head, tree, why }: Record<"head" | "tree" | "why", string>,
): Promise<FollowUpFacts["offered"]> {
  update({ stage: "publish" });
  await confirmOpen(job, state);
  const patch = Buffer.from(await repository.diff(head, tree)).toString("base64");
  const suggestions = await suggestionsFor(repository, { base, head, tree });
  const review = {
    pull: job.pull.number,
    commit: head,
    key: `suggestion-${state.run}`,
    body: "**Fix-Me suggests this change.** Its suggestions were tested together, so commit them as one batch.",
  };
  const isSuggested = suggestions !== null && (await job.forge.ensureSuggestions({ ...review, suggestions }));
  return { why, head, patch, isSuggested };
}
