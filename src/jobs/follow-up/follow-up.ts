import { brief } from "../../agents/briefing/briefing.js";
import { type Judged, judgeRevision, type RevisionBase } from "../../agents/judging/revision.js";
import type { RunContext } from "../../agents/loop/context.js";
import { protection } from "../../agents/prepare/protected.js";
import { revise } from "../../agents/roles/follow-up.js";
import type { Asks } from "../../agents/roles/follow-up-task.js";
import type { Stop } from "../../core/attempt.js";
import { inHouseStyle } from "../../core/conventions.js";
import { ExplainedError } from "../../core/errors.js";
import type { RunResult } from "../../core/journal/result.js";
import { code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { Baselines } from "../../judge/baseline.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { ensurePromoted } from "../promote/promote.js";
import { type Carried, carryOntoBase, NotCarried } from "../publish/carry.js";
import { CHECK_NAME, showVerdict } from "../publish/check.js";
import { commitMessage } from "../publish/commit.js";
import { hasPaid } from "../publish/deliver.js";
import { asHeld, hasBanner, isDraftAnyway, isHeldFor } from "../publish/hold.js";
import { isDraft, revisePullRequest } from "../publish/pull-request.js";
import { executeRun } from "../run/execute.js";
import type { Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { Services } from "../run/services.js";
import { setUp } from "../run/stages.js";
import { type FixState, newFixState, statusPlace } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";
import { withQuestion } from "./answer.js";
import { asksOf, discussionOf, isEmpty, isRetry } from "./asks.js";
import { failureLogs } from "./ci.js";
import { type Landed, land, revisionBaseAt } from "./land.js";
import { lostBase, startAgain } from "./lost-base.js";
import { type EarlierRuns, type FollowUpJob, historyOf } from "./record.js";
import { type FollowUpEnding, type FollowUpFacts, writeUp } from "./write-up.js";

/** A follow-up under way. */
interface FollowUpRun extends Progress<FixState> {
  job: FollowUpJob;
  history: EarlierRuns;
  facts: FollowUpFacts;
}

/** One run on a pull request of Fix-Me's: for a review, a command, failing CI or a base that has moved. */
export async function followUp(services: Services, given: FollowUpJob): Promise<RunResult> {
  const { forge, pull, lease } = given;
  const history = await historyOf(lease.run, pull.number);
  // The issue's author can have edited it since a maintainer last vouched for it.
  const issue = "pull" in lease.run.trigger ? (history.latest?.issue ?? given.issue) : given.issue;
  const { trigger } = lease.run;
  const starter = "sender" in trigger && trigger.kind !== "ci" ? trigger.sender : history.latest?.starter;
  const job = { ...given, issue, starter, branch: pull.branch };
  const facts: FollowUpFacts = { asks: null, said: null, judged: null, merging: null, pushed: null };
  return executeRun<FixState, FollowUpEnding>(services, job, {
    newState: (common) => newFixState(common, job, pull),
    showStatus: (body) => forge.ensureComment({ ...statusPlace(lease.run.id, pull), body }),
    work: (progress) => work(services, { ...progress, job, history, facts }),
    writeUp: async ({ state }, ending) =>
      withQuestion(job, facts.said?.summary ?? "", await writeUp(services, job, state, facts, ending)),
    async reply({ followUp }) {
      for (const reply of followUp?.replies ?? []) await forge.ensureReply(reply);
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
    if ("outcome" in changed) return changed;
    const judged = { ...changed, verdict: await withEvidence(context, { ...changed, ...job.config.evidence }) };
    facts.judged = judged;
    if (judged.verdict.result === "failed") return { outcome: "not_fixed" };

    const landed =
      (await landOnNewBase(services, run, { context, judged }, head)) ??
      (await land(job, context, baselines, run, { head, revisionBase, judged }, await messageFor(run, context, asks)));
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
): Promise<(Omit<Landed, "revisionBase"> & { replaces: true }) | null> {
  const carried = await carryOntoBase(services, run.job, run, given).catch((error: unknown) => {
    if (error instanceof NotCarried) run.facts.judged = null;
    throw error;
  });
  if (!carried) return null;
  const { judged } = carried;
  const commit = await startAgain(run.job, run, given.context.base, carried);
  return { head, commit, judged, changes: judged.verdict.changes, replaces: true };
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
    const base = { branch: latest.branch, commit: lost ?? (isRetry(job) ? latest.commit : fork) };
    return { base, config, tuned, issue, branch: pull.branch, pull: pull.number, head: tip };
  });
  if (!head) throw new ExplainedError("This run's journal is not that of a follow-up. Ask again on the pull request.");
  return { checkout: { ...latest, ...base }, head };
}

/** A judged tree, or why there is none. The model is paid only for what git and the judge cannot settle. */
async function change(
  { job, facts, state, note }: FollowUpRun,
  context: RunContext,
  baselines: Baselines,
  { checkout, revisionBase, asks }: { checkout: Checkout; revisionBase: RevisionBase; asks: Asks },
): Promise<Judged | FollowUpEnding> {
  const needsModel = !isEmpty(asks) || (revisionBase.merging?.conflicts.length ?? 0) > 0;
  const unchanged = needsModel
    ? null
    : await judgeRevision(context, baselines, revisionBase, "as-it-stands", { tree: revisionBase.start, keep: [] });
  if (unchanged && unchanged.verdict.result !== "failed") return unchanged;

  const discussion = await discussionOf(job, asks);
  const heard = [...discussion, ...asks.threads.flatMap(({ comments }) => comments)];
  // Once recorded, it stands even if the comment is deleted before the run is resumed.
  const isHeld = (): Promise<boolean> => isHeldFor(job.forge, job.config, job.issue, heard);
  if ((await context.journal.step("held", "held", isHeld)) || (await isHeld())) state.isHeld = true;

  const paths = (await context.repository.changes(context.base, revisionBase.start)).map(({ path }) => path);
  const asked = [...asks.instructions, ...asks.threads.flatMap(({ comments }) => comments.map(({ body }) => body))];
  const briefing = await brief(context, checkout, job.forge, { pull: { number: job.pull.number, paths, asked } });
  if (briefing.linksToOutsider && job.config.pull_request.ci === "auto") state.isHeld = true;
  note(...briefing.notes.map(worded));
  const revised = await revise(context, baselines, {
    briefing,
    report: state.report,
    revisionBase,
    asks,
    discussion,
    alsoFailing: asks.failures.length > 0 ? [] : await failureLogs(job, job.pull.head),
    failing: unchanged?.verdict ?? null,
  });
  if (revised.kind !== "submitted") return endingFor(context, revised);
  facts.said = revised.said;
  return revised.judged ?? { outcome: "answered" };
}

function endingFor({ config }: RunContext, stop: Stop): FollowUpEnding {
  if (stop.kind === "stuck") return { outcome: "not_fixed", stuck: stop.reason };
  const steps = { key: "agents.fixer.steps", limit: config.agents.fixer.steps };
  return { outcome: "over_budget", cap: stop.kind === "capped" ? stop.cap : steps };
}

async function messageFor({ job, facts, state }: FollowUpRun, context: RunContext, asks: Asks): Promise<string> {
  const { said, merging } = facts;
  const subjects = (await context.repository.history(context.base, 30)).map(({ subject }) => subject);
  const fallback = asks.failures.length > 0 ? "Repair failing CI" : "Address review comments";
  const title = merging
    ? `Merge branch '${job.pull.base}' into ${job.pull.branch}`
    : inHouseStyle(said?.title?.trim() || fallback, subjects);
  return commitMessage({ title, summary: said?.summary ?? "", closes: null, held: state.isHeld });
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
  const { branch, base, title } = pull;
  const body = revisePullRequest(pull.body, state, verdict);
  const request = { branch, base, title, body, draft, reviewer: null };
  await forge.ensurePullRequest(state.isHeld ? asHeld(request) : request);
  // On a commit that was there already, CI has ended and will send no more news.
  if (commit === job.pull.head)
    await ensurePromoted(forge, { number: pull.number, commit }, async () => config.pull_request.draft === true);
}
