import { joinedReproduction } from "../../../agents/challenge/joined.js";
import { judgeCandidate, newJudging } from "../../../agents/judging/candidate.js";
import type { JudgingContext } from "../../../agents/loop/context.js";
import type { Assignment } from "../../../agents/pipeline.js";
import type { Attempt } from "../../../core/attempt.js";
import { type ChallengeFinding, type ChallengeTrial, isChange, standingIn } from "../../../core/challenge.js";
import type { Reproduction } from "../../../core/report.js";
import type { Verdict } from "../../../core/verdict.js";
import { overlayTests } from "../../../judge/inline-tests/overlay.js";
import { patchOf, treeOf } from "../../../judge/trees.js";

/** An assignment whose issue was reproduced. */
export type Reproducible = Assignment & { reproduction: Reproduction };

/** A confirmed finding that has not been wholly mended. */
export interface Contest {
  trial: ChallengeTrial;
  /** The challenged patch's verdict, and what it was judged by. */
  verdict: Verdict;
  first: Reproducible;
  /** The same with the challenge's tests, for whoever tries to mend the finding. */
  joined: Reproducible;
}

/** A patch that does better than the one in hand, with what it was judged by. */
export interface Mended {
  verdict: Verdict;
  assignment: Reproducible;
  cases: ChallengeFinding["cases"];
}

/** The assignment, with these of the challenge's files in its reproduction. */
export async function joinedAssignment(
  context: JudgingContext,
  path: string,
  { first, trial }: Pick<Contest, "first" | "trial">,
  files: string[],
): Promise<Reproducible> {
  if (files.length === 0) return first;
  const { baselines, title, start } = first.judging;
  const reproduction = await context.journal.step("joined-reproduction", path, () =>
    joinedReproduction(context, baselines, first.reproduction, trial, files),
  );
  return { ...first, reproduction, judging: newJudging(baselines, { reproduction, title, start }) };
}

/**
 * What can be kept of an attempt that was judged with the challenge's tests. It must mend more than the patch in hand,
 * changes of behaviour first, and have no less proof. A file with a case that still fails is taken out of its tree.
 */
export async function mendedBy(
  context: JudgingContext,
  path: string,
  { contest, finding }: { contest: Contest; finding: ChallengeFinding },
  { verdict }: Attempt,
): Promise<Mended | null> {
  const { trial } = contest;
  const results = verdict.measurements?.reproduction?.cases ?? [];
  const passes = ({ id }: { id: string }): boolean => results.some((each) => each.id === id && each.after === "passed");
  const left = trial.confirmed.filter((each) => !passes(each));
  const breaksMore = results.some((each) => !passes(each) && !each.isGroup && !left.some(({ id }) => id === each.id));
  if (breaksMore || !isLess(left, standingIn(finding))) return null;

  const kept = (judged: Verdict, assignment: Reproducible, files: string[]): Mended | null => {
    if (judged.result === "failed" || judged.findings.length > contest.verdict.findings.length) return null;
    const hasJoined = (file: string | null): boolean => files === trial.files || files.includes(file ?? "");
    const cases = trial.confirmed.map((each): Mended["cases"][number] => ({
      ...each,
      state: left.includes(each) ? "standing" : hasJoined(each.file) ? "joined" : "mended",
    }));
    return { verdict: judged, assignment, cases };
  };
  const whole = kept(verdict, contest.joined, trial.files);
  if (whole) return whole;

  // Even with every case mended, the tests themselves may be at fault, as when a linter objects to them.
  const sound = soundFiles(trial, [...left, ...trial.unsound]);
  for (const files of sound.length > 0 ? [sound, []] : [[]]) {
    const at = `${path}/with-${files.length}`;
    const assignment = await joinedAssignment(context, `${at}/reproduction`, contest, files);
    const tree = await overlayTests(
      context,
      await treeOf(context, verdict.patch),
      { from: await treeOf(context, trial.patch), to: await treeOf(context, contest.verdict.patch) },
      trial.files.filter((file) => !files.includes(file)),
    );
    const candidate = {
      patch: await patchOf(context, tree),
      keep: verdict.changes.map((change) => change.path),
      leftOut: verdict.leftOut,
    };
    const part = kept(await judgeCandidate(context, assignment.judging, `${at}/verdict`, candidate), assignment, files);
    if (part) return part;
  }
  return null;
}

function isLess(some: Pick<Mended["cases"][number], "before">[], than: typeof some): boolean {
  return (some.filter(isChange).length - than.filter(isChange).length || some.length - than.length) < 0;
}

/** The files that can join although these cases fail. None where that is all or nothing, or no finding would join. */
function soundFiles({ files, confirmed }: ChallengeTrial, failing: { file: string | null }[]): string[] {
  if (failing.length === 0 || failing.some(({ file }) => file === null)) return [];
  const sound = files.filter((path) => !failing.some(({ file }) => file === path));
  return confirmed.some(({ file }) => sound.includes(file ?? "")) ? sound : [];
}
