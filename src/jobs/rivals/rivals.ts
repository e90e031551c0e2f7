import { messageOf, rethrowOutage } from "../../core/errors.js";
import type { Claimant, Rival, RivalTrial } from "../../core/journal/issue-shapes.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Reproduction } from "../../core/report.js";
import type { Baselines } from "../../judge/baseline.js";
import type { Testbed } from "../../judge/testbed.js";
import { refuseHugeChange } from "../verify/fork-point.js";
import { ranked } from "./ranking.js";
import { type RivalTask, tryRival } from "./trial.js";

export type RivalSource = Pick<Collaboration, "pullRequestsClaiming" | "fetchCommit">;

export interface RivalsRequest {
  forge: RivalSource;
  claimants: Claimant[];
  reproduction: Reproduction;
  /** The base branch. */
  branch: string;
  /** The share of the run's time left that they may take together. */
  share: number;
  /** For each one that passes. */
  evidenceMinutes: number;
}

/** For a trial to wind up in, once the time for its tests has gone. */
const GRACE_SECONDS = 60;

/** Oldest first. A resumed run keeps the heads that it first saw. */
export function findClaimants(journal: Journal, forge: RivalSource, issue: number): Promise<Claimant[]> {
  return journal.step("claimants", "rivals/found", async () =>
    (await forge.pullRequestsClaiming(issue))
      .map(({ number, author, head, base, draft, own }) => ({ number, author, head, base, draft, own }))
      .sort((one, other) => one.number - other.number),
  );
}

/** Judges each pull request as it would be once merged into the base, and gives them best first. */
export async function judgeRivals(testbed: Testbed, baselines: Baselines, contest: RivalsRequest): Promise<Rival[]> {
  const { forge, claimants, reproduction, branch, share, evidenceMinutes } = contest;
  const { journal, time } = testbed;
  // The first would otherwise pay for the baseline out of its own time.
  await baselines.suite();
  const kept = time.secondsLeft() * (1 - share);
  const rivals: Rival[] = [];
  for (const [index, claimant] of claimants.entries()) {
    const trial = await journal.step("rival", `rivals/${claimant.number}`, async () => {
      const left = time.secondsLeft() - kept;
      if (claimant.base !== branch) return { kind: "untested", why: "other-base" };
      if (left <= 0) return { kind: "untested", why: "no-time" };
      const seconds = left / (claimants.length - index);
      const source = { forge, head: claimant.head, mostSeconds: left + GRACE_SECONDS };
      return tryHead(testbed, baselines, source, { reproduction, seconds, evidenceMinutes });
    });
    rivals.push({ ...claimant, trial });
  }
  return ranked(rivals);
}

/** Anyone can open a pull request, so nothing that one holds may end a maintainer's run, or outlast `mostSeconds`. */
async function tryHead(
  outer: Testbed,
  baselines: Baselines,
  { forge, head, mostSeconds }: { forge: RivalSource; head: string; mostSeconds: number },
  task: Omit<RivalTask, "tree">,
): Promise<RivalTrial> {
  const { repository, base } = outer;
  const timeUp = AbortSignal.timeout(Math.ceil(mostSeconds * 1000));
  const signal = AbortSignal.any([outer.signal, timeUp]);
  try {
    if (!(await forge.fetchCommit(head, signal))) return { kind: "untested", why: "gone" };
    const merged = (await repository.mergeBase(base, head)) && (await repository.merge(base, head));
    if (!merged || merged.conflicts.length > 0) return { kind: "untested", why: "conflicts" };
    await refuseHugeChange(repository, base, merged.tree);
    const trial = await tryRival({ ...outer, signal }, baselines, { ...task, tree: merged.tree });
    // Tests that were cut off have shown nothing.
    signal.throwIfAborted();
    return trial;
  } catch (error) {
    outer.signal.throwIfAborted();
    if (timeUp.aborted) return { kind: "untested", why: "no-time" };
    rethrowOutage(error);
    return { kind: "untested", why: "cannot-run", fault: messageOf(error) };
  }
}
