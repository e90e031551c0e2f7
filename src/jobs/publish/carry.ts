import { type Judged, judgeRevision } from "../../agents/judging/revision.js";
import type { JudgingContext } from "../../agents/loop/context.js";
import { ExplainedError } from "../../core/errors.js";
import { code, codeList } from "../../core/markdown/safe.js";
import type { Repository } from "../../core/ports/repository.js";
import { standingChangeOf } from "../../core/verdict.js";
import type { Testbed } from "../../judge/testbed.js";
import { treeOf } from "../../judge/trees.js";
import type { IssueJob, Progress } from "../run/job.js";
import { describeLostCommit } from "../run/notes.js";
import type { AgentServices } from "../run/services.js";
import { setUp } from "../run/stages.js";
import type { FixState } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";

export type OnBase = Pick<Testbed, "repository" | "base">;

/** A judged patch, on the base that it is to be pushed on. */
export interface Carried {
  context: OnBase;
  judged: Judged;
}

/** The patch did not survive the move. It must not be shown either, since it may quote what was removed. */
export class NotCarried extends ExplainedError {}

const MOST_MOVES = 3;
const NOBODY = { name: "Fix-Me", email: "fix-me@localhost" };

export async function isAncestor(repository: Repository, commit: string, of: string): Promise<boolean> {
  return (await repository.mergeBase(commit, of)) === commit;
}

/**
 * Null while the base branch still has the commit that the patch was judged on. Otherwise somebody removed that commit
 * by force, perhaps because it held a secret, and a push would bring it back. The patch alone then moves, and is judged again.
 */
export async function carryOntoBase(
  services: AgentServices,
  job: IssueJob & { starter?: string },
  progress: Progress<FixState>,
  given: Carried,
): Promise<Carried | null> {
  const { state, update } = progress;
  const branch = state.base?.branch ?? "";
  const lost = describeLostCommit(branch, given.context.base);
  // A patch in hand is published even if the minutes have just run out.
  const { signal: never } = new AbortController();
  let latest = given;
  for (let moves = 0; moves <= MOST_MOVES; moves++) {
    const checkout = await job.forge.checkout(branch, never, job.starter);
    if (await isAncestor(checkout.repository, latest.context.base, checkout.commit)) {
      if (latest === given) return null;
      progress.note({ kind: "base-rewritten", branch, from: given.context.base, to: latest.context.base });
      update({ stage: "publish", reproduction: latest.judged.reproduction });
      return latest;
    }

    const { tree, conflicts } = await moved(given, checkout.commit);
    if (conflicts.length > 0)
      throw new NotCarried(
        `${lost}, and the patch conflicts with what it has now in ${codeList(conflicts, 6)}. Nothing was pushed.`,
      );
    // The former base's measurements must not be taken for the new one's.
    const journal = progress.journal.within(`carry/${checkout.commit}/`);
    // The notes on the environment were given when the former base was set up.
    const site = await setUp(services, job, { ...progress, journal, note() {} }, checkout);
    update({ stage: "fix" });
    latest = { context: site, judged: await judgeAgain(given, site, tree) };
    const { result, findings } = latest.judged.verdict;
    if (result === "failed")
      throw new NotCarried(
        `${lost}, and the patch does not pass on what it has now. ${findings[0]?.text ?? ""} Nothing was pushed.`,
      );
  }
  throw new NotCarried(`${code(branch)} keeps being rewritten. Nothing was pushed.`);
}

/** A three-way merge from the former base, which the new one need not be related to. */
async function moved({ context, judged }: Carried, onto: string): ReturnType<Repository["merge"]> {
  const { repository, base } = context;
  const onBase = (tree: string): Promise<string> =>
    repository.commit({ tree, parents: [base], message: "Carry", author: NOBODY });
  return repository.merge(
    await onBase(await repository.treeOf(onto)),
    await onBase(await treeOf(context, judged.verdict.patch)),
  );
}

async function judgeAgain({ context: former, judged }: Carried, site: JudgingContext, tree: string): Promise<Judged> {
  const { reproduction, verdict } = judged;
  // The patch was screened when it was written, so it is all taken as the start.
  const revisionBase = {
    start: tree,
    merging: null,
    frozen: reproduction && { reproduction, base: former.base },
    change: standingChangeOf(verdict),
    steered: false,
  };
  const keep = verdict.changes.map(({ path }) => path);
  return withBaselines(site, (context, baselines) =>
    judgeRevision(context, baselines, revisionBase, "carried", { tree, keep }),
  );
}
