import type { Judged, RevisionBase } from "../../agents/judging/revision.js";
import type { JudgingContext } from "../../agents/loop/context.js";
import { protection } from "../../agents/prepare/protected.js";
import { ExplainedError } from "../../core/errors.js";
import type { RunResult } from "../../core/journal/result.js";
import { code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { ensurePromoted } from "../promote/promote.js";
import { type Carried, carryOntoBase, NotCarried } from "../publish/carry.js";
import { CHECK_NAME, showVerdict } from "../publish/check.js";
import { hasPaid } from "../publish/deliver.js";
import { asHeld, hasBanner, isDraftAnyway } from "../publish/hold.js";
import { isDraft, revisePullRequest } from "../publish/pull-request.js";
import { reproductionIn } from "../publish/reproduction-mark.js";
import { executeRun } from "../run/execute.js";
import { worded } from "../run/notes.js";
import type { Services } from "../run/services.js";
import { setUp } from "../run/stages.js";
import { type FixState, newFixState, statusPlace } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";
import { withQuestion } from "./answer.js";
import { asksOf, isRetry } from "./asks.js";
import { asIssue, assist } from "./assist.js";
import { change, type FollowUpRun, messageFor } from "./change.js";
import { type Landed, land, revisionBaseAt } from "./land.js";
import { lostBase, startAgain } from "./lost-base.js";
import { type FollowUpJob, historyOf } from "./record.js";
import { rewrite, wholeMessage } from "./rewrite.js";
import { reworded, withWording } from "./wording.js";
import { type FollowUpEnding, type FollowUpFacts, writeUp } from "./write-up.js";

/** One run on a pull request: for a review, a command, failing CI or a base that has moved. */
export async function followUp(services: Services, given: FollowUpJob): Promise<RunResult> {
  const { forge, pull, lease } = given;
  const history = await historyOf(lease.run, pull.number);
  // The issue's author can have edited it since a maintainer last vouched for it.
  const vouched = "pull" in lease.run.trigger ? history.latest?.issue : undefined;
  const issue = pull.own ? (vouched ?? given.issue) : services.secrets.hideIn(asIssue(pull));
  const { trigger } = lease.run;
  const starter = "sender" in trigger && trigger.kind !== "ci" ? trigger.sender : history.latest?.starter;
  const job = { ...given, issue, starter, branch: pull.branch };
  const facts: FollowUpFacts = { asks: null, said: null, judged: null, merging: null, pushed: null };
  return executeRun<FixState, FollowUpEnding>(services, job, {
    newState: (common) => ({
      ...newFixState(common, job, pull),
      ...(job.rebase && { retry: { ...common.retry, words: job.rebase.squash ? "rebase --squash" : "rebase" } }),
    }),
    showStatus: (body) => forge.ensureComment({ ...statusPlace(lease.run.id, pull), body }),
    work: (progress) => (pull.own ? work : assist)(services, { ...progress, job, history, facts }),
    writeUp: async ({ state }, ending) =>
      withQuestion(job, facts.said?.summary ?? "", await writeUp(services, job, state, facts, ending, history)),
    async reply({ followUp }) {
      for (const reply of followUp?.replies ?? []) await forge.ensureReply(reply);
      if (followUp?.resolved?.length) await forge.ensureResolved(pull.number, followUp.resolved);
    },
  });
}

async function work(services: Services, run: FollowUpRun): Promise<FollowUpEnding> {
  const { job, history, facts, journal, update } = run;
  job.lease.signal.throwIfAborted();
  const asks = await journal.step("asks", "asks", () => asksOf(job, history));
  facts.asks = asks;
  const { checkout, head } = await begin(run);
  const revisionBase: RevisionBase = {
    ...(await revisionBaseAt({ repository: checkout.repository, base: checkout.commit }, head)),
    frozen: history.latest?.frozen ?? null,
    recovered: history.latest ? undefined : reproductionIn(job.pull.body),
    change: history.latest?.change,
    steered: asks.instructions.length + asks.threads.length > 0,
  };
  facts.merging = revisionBase.merging;
  const forbidden = protection(await protectingWorkflows(job.config, checkout), revisionBase.merging?.conflicts ?? []);
  if (forbidden) throw new ExplainedError(`The branch conflicts with its base. ${forbidden} Merge it by hand.`);
  if (!hasPaid(journal)) await job.forge.checkPush(job.pull.branch, checkout);
  const held = await job.forge.heldCommits(checkout.commit, head);
  // A commit without the marker would start workflows on all that is still held beneath it.
  if (held.includes(head) || (held.length > 0 && hasBanner(job.pull))) run.state.isHeld = true;
  const wasHeld = run.state.isHeld;
  if (job.config.pull_request.ci === "hold") run.state.isHeld = true;

  return withBaselines(await setUp(services, job, run, checkout), async (context, baselines) => {
    update({ stage: "fix", report: history.latest?.report ?? null });
    const changed = await change(run, context, baselines, { checkout, revisionBase, asks });
    if ("outcome" in changed) {
      if (changed.outcome === "answered") await rewordAlone(run, context);
      return changed;
    }
    const judged = { ...changed, verdict: await withEvidence(context, { ...changed, ...job.config.evidence }) };
    facts.judged = judged;
    if (judged.verdict.result === "failed") return { outcome: "not_fixed" };

    facts.wording = await reworded(run, context);
    const landed =
      (await landOnNewBase(services, run, { context, judged }, head)) ??
      (await rewrite(run, context, head, judged)) ??
      (await land(job, context, baselines, run, { head, revisionBase, judged }, await messageFor(run, context)));
    facts.judged = landed.judged;
    facts.pushed = landed.commit === landed.head ? null : landed;
    if (!facts.pushed) run.state.isHeld = wasHeld;
    await republish(run, landed.commit, landed.judged);
    return { outcome: landed.judged.verdict.result === "fixed" ? "fixed" : "unverified" };
  });
}

/** Null while the base has the commit that the branch was judged on. */
async function landOnNewBase(
  services: Services,
  run: FollowUpRun,
  given: Carried,
  head: string,
): Promise<(Omit<Landed, "revisionBase"> & { replaces: "lost-base" }) | null> {
  const carried = await carryOntoBase(services, run.job, run, given).catch((error: unknown) => {
    if (error instanceof NotCarried) run.facts.judged = null;
    throw error;
  });
  if (!carried) return null;
  const { judged } = carried;
  const commit = await startAgain(run.job, run, given.context.base, carried, wholeMessage(run, services.defaultModel));
  return { head, commit, judged, changes: judged.verdict.changes, replaces: "lost-base" };
}

/** Fetches the branch and its base. A resumed run stays on the commits that it began with. */
async function begin({ job, journal }: FollowUpRun): Promise<{ checkout: Checkout; head: string }> {
  const { forge, pull, lease, config, tuned, issue } = job;
  const latest = await forge.checkout(pull.base, lease.signal, job.starter);
  const tip = await forge.fetchBranch(pull.branch);
  const { base, head } = await journal.step("start", "start", async () => {
    const fork = tip && (await latest.repository.mergeBase(tip, latest.commit));
    if (!tip || !fork)
      throw new ExplainedError(`${code(pull.branch)} is gone, or has no commit in common with ${code(pull.base)}.`);
    const lost = await lostBase(job, latest, tip);
    const base = { branch: latest.branch, commit: lost ?? (isRetry(job) || job.rebase ? latest.commit : fork) };
    return { base, config, tuned, issue, branch: pull.branch, pull: pull.number, head: tip };
  });
  if (!head) throw new ExplainedError("This run's journal is not that of a follow-up. Ask again on the pull request.");
  return { checkout: { ...latest, ...base }, head };
}

/** A request may be about the title or the description alone. */
async function rewordAlone(run: FollowUpRun, context: JudgingContext): Promise<void> {
  const { job, facts } = run;
  const pull = facts.said?.pull_request && (await job.forge.readPullRequest(job.pull.number));
  if (pull?.state !== "open") return;
  facts.wording = await reworded(run, context);
  await job.forge.ensurePullRequest({ ...pull, ...withWording(pull, run), reviewer: null });
}

/** Shows the new verdict on the commit and in the pull request, as that stands now. */
async function republish(run: FollowUpRun, commit: string, { verdict, note }: Judged): Promise<void> {
  const { job, history, state, update } = run;
  const { forge, config } = job;
  if (note) run.note(worded(note));
  update({ stage: "publish" });
  state.head = commit;
  // The repository's CI may have completed the last verdict's proof since.
  const wasVerified =
    history.latest?.verified || (await forge.readCheck(job.pull.head, CHECK_NAME))?.conclusion === "success";
  await showVerdict(forge, commit, verdict, state.base?.commit ?? "");
  const pull = await forge.readPullRequest(job.pull.number);
  if (pull?.state !== "open") return;
  // While the verdict stays as it was, whether it is a draft is for people to say.
  const isNews = !history.latest || wasVerified !== (verdict.result === "fixed");
  const draft = isNews && config.pull_request.draft === "auto" ? isDraft(config, verdict) : isDraftAnyway(pull);
  const { branch, base } = pull;
  const { title, body: described } = withWording(pull, run);
  const body = revisePullRequest(described, state, verdict);
  const request = { branch, base, title, body, draft, reviewer: null };
  await forge.ensurePullRequest(state.isHeld ? asHeld(request) : request);
  // On a commit that was there already, CI has ended and will send no more news.
  if (commit === job.pull.head)
    await ensurePromoted(forge, { number: pull.number, commit }, async () => config.pull_request.draft === true);
}
