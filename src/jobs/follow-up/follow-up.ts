import { brief } from "../../agents/briefing.js";
import type { RunContext } from "../../agents/context.js";
import { revise } from "../../agents/follow-up.js";
import type { Asks } from "../../agents/follow-up-task.js";
import type { Baselines } from "../../agents/judge/baseline.js";
import { protection } from "../../agents/judge/protected.js";
import { type Footing, type Judged, judgeRevision } from "../../agents/judge/revision.js";
import type { Stop } from "../../core/attempt.js";
import { inHouseStyle } from "../../core/conventions.js";
import { ExplainedError } from "../../core/errors.js";
import { code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { conduct, type Progress, setUp } from "../conduct.js";
import { showVerdict } from "../publish/check.js";
import { commitMessage } from "../publish/commit.js";
import { isDraft, revisePullRequest } from "../publish/pull-request.js";
import type { Services } from "../services.js";
import { withBaselines } from "../with-baselines.js";
import { asksOf, discussionOf, isEmpty, isRetry } from "./asks.js";
import { footingAt, land } from "./land.js";
import { type FollowUpJob, type FollowUpResult, historyOf, type PullHistory } from "./record.js";
import { type Account, type Ending, writeUp } from "./write-up.js";

/** A follow-up under way. */
interface Following extends Progress {
  job: FollowUpJob;
  history: PullHistory;
  account: Account;
}

/** One run on a pull request of Fix-Me's: for a review, a command, failing CI or a base that has moved. */
export async function followUp(services: Services, given: FollowUpJob): Promise<FollowUpResult> {
  const { forge, pull, lease } = given;
  const history = await historyOf(lease.run, pull.number);
  // The issue's author can have edited it since a maintainer last vouched for it.
  const issue = "pull" in lease.run.trigger ? (history.standing?.issue ?? given.issue) : given.issue;
  const job = { ...given, issue, branch: pull.branch };
  const account: Account = { asks: null, said: null, judged: null, merging: null, pushed: null };
  return conduct<Ending, FollowUpResult>(services, job, {
    pull,
    work: (progress) => work(services, { ...progress, job, history, account }),
    writeUp: ({ story }, ending) => writeUp(job, story, account, ending, services.replayed),
    async reply({ followUp: { replies } }) {
      for (const reply of replies) await forge.ensureReply(reply);
    },
  });
}

async function work(services: Services, run: Following): Promise<Ending> {
  const { job, history, account, journal, tell } = run;
  job.lease.signal.throwIfAborted();
  const asks = await journal.step("choice", "asks", () => asksOf(job, history));
  account.asks = asks;
  const { checkout, head } = await begin(run);
  const footing: Footing = {
    ...(await footingAt({ repository: checkout.repository, base: checkout.commit }, head)),
    frozen: history.standing?.frozen ?? null,
    steered: asks.instructions.length + asks.threads.length > 0,
  };
  account.merging = footing.merging;
  const forbidden = protection(job.config, footing.merging?.conflicts ?? []);
  if (forbidden) throw new ExplainedError(`The branch conflicts with its base. ${forbidden} Merge it by hand.`);

  return withBaselines(await setUp(services, job, run, checkout), async (context, baselines) => {
    tell({ stage: "fix", report: history.standing?.report ?? null });
    const judged = await change(run, context, baselines, { checkout, footing, asks });
    if ("outcome" in judged) return judged;
    account.judged = judged;
    if (judged.verdict.result === "failed") return { outcome: "not_fixed" };

    const message = await messageFor(run, context, asks);
    const landed = await land(job, context, baselines, run, { head, footing, judged }, message);
    account.judged = landed.judged;
    account.pushed = landed.commit === landed.head ? null : landed;
    await update(run, landed.commit, landed.judged);
    return { outcome: landed.judged.verdict.result === "fixed" ? "fixed" : "unverified" };
  });
}

/** Fetches the branch and its base. A resumed run stays on the commits that it began with. */
async function begin({ job, journal }: Following): Promise<{ checkout: Checkout; head: string }> {
  const { forge, pull, lease, config, tuned, issue } = job;
  const latest = await forge.checkout(pull.base, lease.signal);
  const tip = await forge.fetchBranch(pull.branch);
  const { base, head } = await journal.step("start", "start", async () => {
    const fork = tip && (await latest.repository.mergeBase(tip, latest.commit));
    if (!tip || !fork)
      throw new ExplainedError(`${code(pull.branch)} is gone, or has no commit in common with ${code(pull.base)}.`);
    const base = { branch: latest.branch, commit: isRetry(lease.run.trigger) ? latest.commit : fork };
    return { base, config, tuned, issue, branch: pull.branch, pull: pull.number, head: tip };
  });
  return { checkout: { ...latest, ...base }, head };
}

/** A judged tree, or why there is none. The model is paid only for what git and the judge cannot settle. */
async function change(
  { job, account, story }: Following,
  context: RunContext,
  baselines: Baselines,
  { checkout, footing, asks }: { checkout: Checkout; footing: Footing; asks: Asks },
): Promise<Judged | Ending> {
  const needsModel = !isEmpty(asks) || (footing.merging?.conflicts.length ?? 0) > 0;
  const unchanged = needsModel
    ? null
    : await judgeRevision(context, baselines, footing, "as-it-stands", { tree: footing.start, keep: [] });
  if (unchanged && unchanged.verdict.result !== "failed") return unchanged;

  const briefing = await brief(context, checkout, job.forge);
  story.notes.push(...briefing.notes);
  const revised = await revise(context, baselines, {
    briefing,
    report: story.report,
    footing,
    asks,
    discussion: await discussionOf(job, asks),
    failing: unchanged?.verdict ?? null,
  });
  if (revised.kind !== "submitted") return endingFor(context, revised);
  account.said = revised.said;
  return revised.judged ?? { outcome: "answered" };
}

function endingFor({ config }: RunContext, stop: Stop): Ending {
  if (stop.kind === "stuck") return { outcome: "not_fixed", stuck: stop.reason };
  const steps = { key: "agents.fixer.steps", limit: config.agents.fixer.steps };
  return { outcome: "over_budget", cap: stop.kind === "capped" ? stop.cap : steps };
}

async function messageFor({ job, account, story }: Following, context: RunContext, asks: Asks): Promise<string> {
  const { said, merging } = account;
  const subjects = (await context.repository.history(context.base, 30)).map(({ subject }) => subject);
  const fallback = asks.failures.length > 0 ? "Repair failing CI" : "Address review comments";
  const title = merging
    ? `Merge branch '${job.pull.base}' into ${job.pull.branch}`
    : inHouseStyle(said?.title?.trim() || fallback, subjects);
  return commitMessage({ title, summary: said?.summary ?? "", closes: null, held: story.release !== null });
}

/** Shows the new verdict on the commit and in the pull request, as that stands now. */
async function update(run: Following, commit: string, { verdict, note }: Judged): Promise<void> {
  const { job, history, story, tell } = run;
  const { forge, config } = job;
  tell({ stage: "publish", notes: note ? [...story.notes, note] : story.notes });
  await showVerdict(forge, commit, verdict, story.base?.commit ?? "");
  const pull = await forge.readPullRequest(job.pull.number);
  if (pull?.state !== "open") return;
  // While the verdict stays as it was, whether it is a draft is for people to say.
  const isNews = history.standing?.verified !== (verdict.result === "fixed");
  const draft = isNews && config.pull_request.draft === "auto" ? isDraft(config, verdict) : pull.draft;
  const { branch, base, title } = pull;
  const body = revisePullRequest(pull.body, story, verdict);
  await forge.ensurePullRequest({ branch, base, title, body, draft, reviewer: null });
}
