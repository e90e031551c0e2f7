import type { RunResult } from "../../core/journal/result.js";
import { capPassed } from "../../core/ledger.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { writeUp } from "../publish/announce.js";
import { deliver, hasPaid, refuseForeignCommits } from "../publish/deliver.js";
import { isHeldFor } from "../publish/hold.js";
import { readTemplate } from "../publish/template.js";
import type { RivalSource } from "../rivals/rivals.js";
import { executeRun } from "../run/execute.js";
import type { IssueJob, Progress } from "../run/job.js";
import type { Services } from "../run/services.js";
import { checkOut, modelOf, setUp } from "../run/stages.js";
import { type Conclusion, type FixState, newFixState, STATUS_KEY } from "../run/state.js";
import { inHand, keepInHand } from "../run/waiting/in-hand.js";
import { investigate } from "./investigate.js";
import { renderAsked, withQuestion } from "./question.js";

/** With `rivals`, a fix gives way to an open pull request that passes its reproduction. */
type FixJob = IssueJob & { rivals?: RivalSource };

/** One run on an issue, from a trigger that has been admitted to a pull request, or a comment on why there is none. */
export function resolve(services: Services, job: FixJob): Promise<RunResult> {
  return executeRun(services, job, {
    newState: (common) => newFixState(common, job, null),
    showStatus: (body) => job.forge.ensureComment({ key: STATUS_KEY, body }),
    work: (progress) => work(services, job, progress),
    async writeUp({ state }, conclusion) {
      const result = await writeUp(services, job, state, conclusion);
      if (result.outcome !== "needs_info") return result;
      const asking = withQuestion(job, state, result);
      return {
        ...asking,
        comments: [{ key: STATUS_KEY, body: paragraphs(renderAsked(state), result.cost) }, ...asking.comments],
      };
    },
  });
}

async function work(services: Services, job: FixJob, progress: Progress<FixState>): Promise<Conclusion> {
  const { lease, forge, config, issue, rivals } = job;
  const { journal, state, update } = progress;
  const { branch } = state;
  const { run, signal } = lease;
  signal.throwIfAborted();
  // A missing model, or a budget that is spent, is named before anything is fetched.
  modelOf(services, job);
  const spent =
    job.past.length === 0 && capPassed(config.budget, (await run.statement()).totals, { usd: null, tokens: 1 });
  if (spent) return { outcome: "over_budget", cap: spent };

  const checkout = await checkOut({ ...job, branch }, progress);
  const onBase = { base: checkout.commit, repository: checkout.repository };
  const kept = inHand(journal);
  if (kept) return deliver(services, job, progress, onBase, kept.conclusion);
  state.branch = await forge.branchName(branch);
  await refuseForeignCommits(forge, state.branch, checkout.commit);
  if (!hasPaid(journal)) await forge.checkPush(state.branch, checkout);
  state.isHeld = await isHeldFor(forge, config, issue);
  const context = await setUp(services, job, progress, checkout);

  update({ stage: "report" });
  const { aids } = services;
  const conclusion = await investigate(context, { checkout, forge, aids, rivals, earlier: run.earlier, progress });
  if (conclusion.outcome !== "fixed" && conclusion.outcome !== "unverified") return conclusion;

  update({ stage: "publish", best: conclusion.attempt, template: await readTemplate(checkout) });
  await keepInHand(journal, state, conclusion);
  return deliver(services, job, progress, onBase, conclusion);
}
