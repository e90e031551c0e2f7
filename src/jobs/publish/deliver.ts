import { foreignCommitsError } from "../../core/foreign-commits.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Forge } from "../../core/ports/forge.js";
import { Interrupted, withdrawal } from "../../core/run.js";
import { treeOf } from "../../judge/trees.js";
import type { IssueJob, Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { AgentServices } from "../run/services.js";
import type { Conclusion, FixState } from "../run/state.js";
import type { Lease } from "../worker/lease.js";
import { carryOntoBase, NotCarried, type OnBase } from "./carry.js";
import { showVerdict } from "./check.js";
import { commitMessage, trailersOf } from "./commit.js";
import { asHeld } from "./hold.js";
import { extrasOf, isDraft, renderPullRequest } from "./pull-request.js";

type Patched = Extract<Conclusion, { attempt: unknown }>;

export async function refuseForeignCommits(forge: Forge, branch: string, base: string): Promise<void> {
  const subjects = await forge.foreignCommits(branch, base);
  if (subjects.length > 0) throw foreignCommitsError(branch, subjects);
}

/** Throws if the run was cancelled or lost. A fix that is in hand is published even if the minutes have just run out. */
export async function confirmWanted(lease: Lease): Promise<void> {
  await lease.renew();
  const { reason } = lease.signal;
  if (reason instanceof Interrupted && reason.interruption.kind !== "capped") throw reason;
}

/** Once a model has been paid, a run finishes its patch even if the push is known to fail. */
export function hasPaid({ events }: Journal): boolean {
  return events.some(({ kind }) => kind === "model");
}

/** Pushes the very tree that was judged, and opens or updates its pull request. */
export async function deliver(
  services: AgentServices,
  job: IssueJob,
  progress: Progress<FixState>,
  former: OnBase,
  patched: Patched,
): Promise<Conclusion> {
  const { forge, lease, config, issue } = job;
  const { state } = progress;
  const { trigger } = lease.run;
  await confirmWanted(lease);
  const reason = withdrawal(await forge.readIssue(), trigger);
  if (reason) return { outcome: "cancelled", reason };

  const { context, conclusion } = await onCurrentBase(services, job, progress, former, patched);
  const { attempt, title } = conclusion;
  const { base } = context;
  const branch = await forge.branchName(state.branch);
  state.branch = branch;
  const held = state.isHeld;
  const { commit } = await forge.ensureBranch({
    name: branch,
    parent: base,
    formerParent: former.base,
    tree: await treeOf(context, attempt.verdict.patch),
    message: commitMessage({
      title,
      summary: attempt.summary ?? "",
      closes: issue.number,
      held,
      trailers: trailersOf(config, services.defaultModel),
    }),
    signOff: config.pull_request.sign_off,
  });
  state.head = commit;
  await showVerdict(forge, commit, attempt.verdict, base);
  const request = {
    branch,
    base: state.base?.branch ?? "",
    title,
    body: renderPullRequest(state, attempt, branch),
    draft: isDraft(config, attempt.verdict),
    reviewer: trigger.kind === "command-line" ? null : trigger.sender,
    extras: extrasOf(config),
  };
  return { ...conclusion, pullRequest: await forge.ensurePullRequest(held ? asHeld(request) : request) };
}

async function onCurrentBase(
  services: AgentServices,
  job: IssueJob,
  progress: Progress<FixState>,
  context: OnBase,
  conclusion: Patched,
): Promise<{ context: OnBase; conclusion: Patched }> {
  const { state, update } = progress;
  // Nothing is pushed from a folder, whose HEAD may move as its owner likes.
  if (job.issue.number === null) return { context, conclusion };
  const judged = { verdict: conclusion.attempt.verdict, reproduction: state.reproduction, spoiled: null, note: null };
  const carried = await carryOntoBase(services, job, progress, { context, judged }).catch((error: unknown) => {
    if (error instanceof NotCarried) update({ best: null, attempts: [], reproduction: null });
    throw error;
  });
  if (!carried) return { context, conclusion };
  await confirmWanted(job.lease);
  const { verdict, note } = carried.judged;
  const attempt = { ...conclusion.attempt, verdict };
  if (note) progress.note(worded(note));
  update({ best: attempt });
  const outcome = verdict.result === "fixed" ? "fixed" : "unverified";
  return { context: carried.context, conclusion: { ...conclusion, outcome, attempt } };
}
