import { type Judged, judgeRevision, type RevisionBase } from "../../agents/judging/revision.js";
import type { JudgingContext } from "../../agents/loop/context.js";
import { ExplainedError } from "../../core/errors.js";
import { paragraphs } from "../../core/markdown/layout.js";
import type { FileChange } from "../../core/ports/repository.js";
import { Interrupted } from "../../core/run.js";
import type { Baselines } from "../../judge/baseline.js";
import { treeOf } from "../../judge/trees.js";
import { confirmWanted } from "../publish/deliver.js";
import { asHeld, holdNote, withoutBanner } from "../publish/hold.js";
import type { Progress } from "../run/job.js";
import type { FixState } from "../run/state.js";
import type { FollowUpJob } from "./record.js";

/** A judged tree, and where it is to go. */
export interface Landing {
  head: string;
  revisionBase: RevisionBase;
  judged: Judged;
}

/** `commit` is the branch's new head, or `head` itself when the tree was there already. */
export type Landed = Landing & { commit: string; changes: FileChange[] };

const MOST_RETRIES = 2;
export const NOBODY = { name: "Fix-Me", email: "fix-me@localhost" };

/** The tree that a revision starts from: the branch's, with the base merged in if the branch lacks that commit. */
export async function revisionBaseAt(
  { repository, base }: Pick<JudgingContext, "repository" | "base">,
  head: string,
): Promise<Pick<RevisionBase, "start" | "merging">> {
  if ((await repository.mergeBase(head, base)) === base) return { start: await repository.treeOf(head), merging: null };
  const { tree, conflicts } = await repository.merge(head, base);
  return { start: tree, merging: { parents: [head, base], conflicts } };
}

/** Comes just before a push. A pull request is held first, so that it can never be merged with a held commit. */
export async function confirmOpen({ forge, pull: { number }, lease }: FollowUpJob, state: FixState): Promise<void> {
  await confirmWanted(lease);
  const pull = await forge.readPullRequest(number);
  if (pull?.state !== "open") throw new Interrupted({ kind: "cancelled", reason: "the pull request was closed" });
  if (!state.isHeld || pull.draft) return;
  const body = paragraphs(holdNote(state), withoutBanner(pull.body));
  await forge.ensurePullRequest(asHeld({ ...pull, body, reviewer: null }));
}

/** Adds one commit to the branch. If somebody pushes first, the change is carried onto their work and judged again. */
export async function land(
  job: FollowUpJob,
  context: JudgingContext,
  baselines: Baselines,
  { update, state }: Progress<FixState>,
  first: Landing,
  message: string,
): Promise<Landed> {
  const { forge, pull, config } = job;
  const { repository, journal } = context;
  let landing = first;
  for (let round = 1; ; round++) {
    const { head, revisionBase, judged } = landing;
    const tree = await treeOf(context, judged.verdict.patch);
    if (!revisionBase.merging && tree === revisionBase.start) return { ...landing, commit: head, changes: [] };

    update({ stage: "publish" });
    const parents = revisionBase.merging?.parents ?? [head];
    const pushed = await journal.step("push", `push/${round}`, async () => {
      await confirmOpen(job, state);
      const signOff = config.pull_request.sign_off;
      const result = await forge.ensureCommit({ branch: pull.branch, parents, tree, message, signOff });
      return result.kind === "pushed" ? result : { ...result, head: await forge.fetchBranch(pull.branch) };
    });
    // A commit that GitHub made, to sign it, is not in the host's copy.
    if (pushed.kind === "pushed")
      return { ...landing, commit: pushed.commit, changes: await repository.changes(head, tree) };

    update({ stage: "fix" });
    if (pushed.head === null || round > MOST_RETRIES) throw overtaken("it keeps moving, or is gone");
    const ours = await repository.commit({ tree, parents, message, author: NOBODY });
    const carried = await carriedOnto(context, ours, head, pushed.head);
    const next = { ...revisionBase, ...(await revisionBaseAt(context, pushed.head)) };
    const revision = {
      tree: carried,
      keep: judged.verdict.changes.map(({ path }) => path),
      claim: judged.reproduction ?? undefined,
    };
    const again = await judgeRevision(context, baselines, next, `push/${round}`, revision);
    const [finding] = again.verdict.findings;
    if (again.verdict.result === "failed")
      throw overtaken(`together they do not pass. ${finding?.text}`, finding?.output);
    landing = { head: pushed.head, revisionBase: next, judged: again };
  }
}

/** The tree of `ours`, which was made on `from`, together with whatever has taken the branch on to `to`. */
async function carriedOnto({ repository }: JudgingContext, ours: string, from: string, to: string): Promise<string> {
  // Releasing held workflows rewrites commits, and changes no file.
  if ((await repository.treeOf(from)) === (await repository.treeOf(to))) return repository.treeOf(ours);
  if ((await repository.mergeBase(from, to)) !== from) throw overtaken("its history was rewritten");
  if ((await repository.parentsOf(to)).length > 1) throw overtaken("their merge may have changed its base");
  const { tree, conflicts } = await repository.merge(to, ours);
  if (conflicts.length > 0) throw overtaken("that work conflicts with Fix-Me's");
  return tree;
}

function overtaken(why: string, output?: string): ExplainedError {
  const sentence = `Somebody pushed to the branch meanwhile, and ${why}`.replace(/\.?$/, ".");
  return new ExplainedError(`${sentence} Their commits are untouched, and a retry starts from them.`, { output });
}
