import { brief } from "../../agents/briefing/briefing.js";
import { resolvePick } from "../../agents/roles/backport.js";
import { ExplainedError } from "../../core/errors.js";
import { evidenceOfChange } from "../../core/evidence.js";
import type { RunResult } from "../../core/journal/result.js";
import { code, plain } from "../../core/markdown/safe.js";
import type { PullRequest } from "../../core/ports/forge.js";
import { backportBranchFor } from "../../core/run.js";
import { textOf } from "../../core/text.js";
import type { Verdict } from "../../core/verdict.js";
import type { Baselines } from "../../judge/baseline.js";
import type { Testbed } from "../../judge/testbed.js";
import { treeOf } from "../../judge/trees.js";
import type { QueuedJob } from "../kind.js";
import { reportOnly } from "../publish/announce.js";
import { isAncestor } from "../publish/carry.js";
import { CHECK_NAME } from "../publish/check.js";
import { commitMessage, trailersOf } from "../publish/commit.js";
import { confirmWanted, hasPaid, refuseForeignCommits } from "../publish/deliver.js";
import { asHeld } from "../publish/hold.js";
import { extrasOf, isDraft } from "../publish/pull-request.js";
import { executeRun } from "../run/execute.js";
import type { Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { ModelServices, Services } from "../run/services.js";
import { checkOut, modelContext, setUpTestbed } from "../run/stages.js";
import { STAGES } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { annotationsOf } from "../verify/annotations.js";
import { VERIFY_OUTCOMES, verdictOnChange } from "../verify/judge-change.js";
import { passingWithout } from "../verify/own-tests.js";
import { CONCLUSIONS, titleOf } from "../verify/report.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";
import { type PickedChange, pickOnto } from "./pick.js";
import { type BackportEnding, type BackportRequest, type JudgedPick, renderBody, renderEnding } from "./report.js";

/** A backport under way. */
interface BackportRun extends Progress {
  job: QueuedJob;
  request: BackportRequest;
  picked: PickedChange;
  /** Where it is pushed. */
  branch: string;
}

/** A cherry-pick, and then a verification on the other branch. Only a conflict calls a model. */
export function backport(services: Services, job: QueuedJob, request: BackportRequest): Promise<RunResult> {
  const { checkout, environment, publish } = STAGES;
  return executeRun(services, job, {
    newState: (common) => ({
      ...common,
      stages: { checkout, environment, test: "picking and testing the change", publish },
      retry: { words: `backport ${request.onto}`, base: null },
    }),
    showStatus: job.reply,
    work: (progress) => work(services, job, progress, request),
    async writeUp({ state }, ending) {
      const { verdict, commit, pullRequest = null } = "verdict" in ending ? ending : {};
      const result = await reportOnly(services, job, ending.outcome, renderEnding(ending, request, state));
      const isPaid = result.spend.calls > 0;
      return {
        ...result,
        ...(verdict?.measurements && { evidence: evidenceOfChange(verdict.measurements, verdict.evidence) }),
        report: `${result.report}\n\n${isPaid ? result.cost : "<sub>No model was called, so this cost nothing.</sub>"}`,
        cap: "cap" in ending ? ending.cap : null,
        patch: (commit && verdict?.patch) || null,
        commit,
        pullRequest,
        comments: pullRequest && isPaid ? [{ key: "cost", body: result.cost, on: pullRequest }] : [],
      };
    },
    reply: ({ report }) => job.reply(report),
  });
}

async function work(
  services: Services,
  job: QueuedJob,
  progress: Progress,
  request: BackportRequest,
): Promise<BackportEnding> {
  const { forge } = job;
  const picked = await pickOnto(job, request.pull, request.onto, () => checkOut(job, progress, request.onto));
  const { checkout } = picked;
  if (picked.conflicts.length === 0 && picked.tree === (await checkout.repository.treeOf(checkout.commit)))
    return { outcome: "answered", passing: null };
  const branch = await forge.branchName(
    backportBranchFor(request.pull.number, request.onto, job.config.pull_request.branch_prefix),
  );
  await refuseForeignCommits(forge, branch, checkout.commit);
  if (!hasPaid(progress.journal)) await forge.checkPush(branch, checkout);

  const run = { ...progress, job, request, picked, branch };
  const site = await setUpTestbed(services, job, progress, checkout);
  progress.update({ stage: "test" });
  const judged = await withBaselines(site, (testbed, baselines) => judgePick(services, run, testbed, baselines));
  if ("outcome" in judged) return judged;
  const outcome = VERIFY_OUTCOMES[judged.verdict.result];
  const published = outcome === "broken" ? { pullRequest: null } : await publish(services, run, site, judged);
  return { ...judged, outcome, ...published };
}

async function judgePick(
  services: ModelServices,
  { job, request, picked, journal, waiting, note }: BackportRun,
  testbed: Testbed,
  baselines: Baselines,
): Promise<JudgedPick | BackportEnding> {
  const { repository, base } = testbed;
  const { pull, onto, isAnyway } = request;
  const { conflicts } = picked;
  const judge = (head: string, path: string): Promise<Verdict> =>
    verdictOnChange(testbed, baselines, { head, path, evidenceMinutes: job.config.evidence.minutes });
  async function lacksBug(tree: string, path: string): Promise<BackportEnding | null> {
    if (isAnyway) return null;
    const passing = await journal.step("passing-tests", path, () => passingWithout(testbed, baselines, tree));
    return passing.length > 0 ? { outcome: "answered", passing } : null;
  }

  // A test file that conflicts is tried as the pull request has it, before a model is paid.
  const unneeded = await lacksBug(await repository.overlay(picked.tree, pull.head, conflicts), "passing");
  if (unneeded) return unneeded;
  if (conflicts.length === 0) return { verdict: await judge(picked.tree, "verdict"), resolution: null };

  const config = await protectingWorkflows(job.config, picked.checkout);
  // The pull request's own words stay out, since its author can still edit them. Its code was reviewed.
  const issue = { number: null, author: null, title: `Backport #${pull.number} to ${onto}`, body: "", comments: [] };
  const context = { ...modelContext(services, { ...job, config }, { journal, waiting }), ...testbed, issue };
  const briefing = await brief(context, picked.checkout, job.forge);
  note(...briefing.notes.map(worded));
  const diff = textOf(await repository.diff(picked.from, pull.head));
  const resolved = await resolvePick(context, baselines, { ...picked, diff, briefing, judge });
  if (resolved.kind === "capped") return { outcome: "over_budget", cap: resolved.cap };
  if (resolved.kind !== "submitted") return { outcome: "not_fixed", conflicts };

  const { verdict, summary } = resolved;
  if (!verdict.measurements && verdict.result === "failed") return { outcome: "not_fixed", conflicts };
  const tree = await treeOf(testbed, verdict.patch);
  if (tree === (await repository.treeOf(base))) return { outcome: "not_fixed", conflicts };
  const resolution = { conflicts, summary, diff: textOf(await repository.diff(picked.tree, tree)) };
  return (verdict.result === "unverified" && (await lacksBug(tree, "passing-resolved"))) || { verdict, resolution };
}

/** Pushes the very tree that was judged, and opens or updates its pull request. */
async function publish(
  { defaultModel }: ModelServices,
  run: BackportRun,
  testbed: Testbed,
  judged: JudgedPick,
): Promise<{ commit: string; pullRequest: PullRequest | null }> {
  const { job, request, branch, state, update } = run;
  const { forge, config, lease } = job;
  const { pull, onto } = request;
  const { repository, base } = testbed;
  const { verdict } = judged;
  await confirmWanted(lease);
  const tip = await forge.fetchBranch(onto);
  if (!tip || !(await isAncestor(repository, base, tip)))
    throw new ExplainedError(`${code(onto)} no longer has ${base.slice(0, 7)}, which was tested. Comment again.`);
  update({ stage: "publish" });

  const isHeld = config.pull_request.ci === "hold";
  const title = plain(`${pull.title} (backport to ${onto})`);
  const summary = `Backport of #${pull.number}, whose last commit is ${pull.head}.`;
  const tree = await treeOf(testbed, verdict.patch);
  // Trailers say which model wrote a commit, and none wrote a clean pick.
  const trailers = judged.resolution ? trailersOf(config, defaultModel) : [];
  const message = commitMessage({ title, summary, closes: null, held: isHeld, trailers });
  const signOff = config.pull_request.sign_off;
  const { commit } = await forge.ensureBranch({ name: branch, parent: base, tree, message, signOff });
  const written = { ...judged, head: commit, request, state };
  await forge.ensureCheck({
    commit,
    name: CHECK_NAME,
    conclusion: CONCLUSIONS[verdict.result],
    title: titleOf(verdict),
    summary: renderBody({ ...written, isHeld: false }),
    annotations: await annotationsOf(repository, { ...verdict, tree }),
  });
  const body = renderBody({ ...written, isHeld });
  const wanted = {
    branch,
    base: onto,
    title,
    body,
    draft: isDraft(config, verdict),
    reviewer: lease.run.trigger.sender,
    extras: extrasOf(config),
  };
  return { commit, pullRequest: await forge.ensurePullRequest(isHeld ? asHeld(wanted) : wanted) };
}
