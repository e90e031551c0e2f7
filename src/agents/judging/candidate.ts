import { issueText } from "../../core/issue.js";
import { type LeftOut, leftOutAs } from "../../core/left-out.js";
import type { Patch } from "../../core/report.js";
import { type Finding, sharesOf, type Verdict } from "../../core/verdict.js";
import type { Baselines } from "../../judge/baseline.js";
import { decide } from "../../judge/decide.js";
import { overlayReproduction } from "../../judge/inline-tests/overlay.js";
import { type Measured, measure } from "../../judge/measure.js";
import { treeOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";
import { leftoversSoFar } from "../prepare/agent-work.js";
import { type Preparation, prepare } from "../prepare/prepare.js";
import { scratchIn } from "../prepare/scratch.js";

export interface Candidate {
  patch: Patch;
  /** New files that its author insists on, however much they look like scratch. */
  keep: string[];
  /** What could not be taken from its author's work tree. */
  leftOut?: LeftOut[];
  /** Its author's work tree held the reproduction, so any difference from that is the author's doing. */
  hadReproduction?: boolean;
}

/** What the candidates for one reproduction are judged by. */
export interface Judging extends Preparation {
  baselines: Baselines;
  /** By proposed tree and by prepared tree, so that no work is done twice. */
  verdicts: Map<string, Promise<Verdict>>;
  measured: Map<string, Promise<Measured>>;
}

export function newJudging(baselines: Baselines, preparation: Preparation): Judging {
  return { ...preparation, baselines, verdicts: new Map(), measured: new Map() };
}

/** The verdict on a patch that is not worth running. */
export function rejection({ base }: JudgingContext, finding: Finding): Verdict {
  return { result: "failed", findings: [finding], patch: "", tree: base, changes: [], leftOut: [], measurements: null };
}

/** Prepares a candidate, measures the tree that results, and decides. No word of a model enters into it. */
export function judgeCandidate(
  context: JudgingContext,
  judging: Judging,
  path: string,
  candidate: Candidate,
): Promise<Verdict> {
  const { repository, journal } = context;
  const { baselines, reproduction, start } = judging;
  return journal.step("verdict", path, async () => {
    const tree = await treeOf(context, candidate.patch);
    const changed = (await repository.changes(start, tree)).map((change) => change.path);
    const among = (leftovers: Set<string>): string[] => changed.filter((each) => leftovers.has(each));
    // The base's tests may still be running. What they write is seldom in a patch, so the patch's need not wait for them.
    const known = among(await leftoversSoFar(baselines, reproduction));
    let verdict = await withoutScratch(context, judging, { ...candidate, tree }, known);
    const all = among(await baselines.leftoversWith(reproduction));
    if (all.length > known.length) verdict = await withoutScratch(context, judging, { ...candidate, tree }, all);

    const delivered = new Set(verdict.changes.map((change) => change.path));
    const dropped = [...verdict.leftOut, ...(candidate.leftOut ?? [])].filter(
      (each) => each.why === "rebuilt" || !delivered.has(each.path),
    );
    const undone = candidate.hadReproduction ? await editsToReproduction(context, judging, tree, verdict) : [];
    return { ...verdict, leftOut: [...dropped, ...leftOutAs("frozen", undone)] };
  });
}

/** Tries the leanest tree first. What looks like scratch is put back only if the patch fails without it. */
async function withoutScratch(
  context: JudgingContext,
  judging: Judging,
  { tree, keep }: Candidate & { tree: string },
  /** Files that the tests or the build write. A tracked one may have been edited on purpose as well. */
  rewritten: string[],
): Promise<Verdict> {
  const { reproduction, start } = judging;
  const meant = [...keep, ...(reproduction?.files ?? [])];
  const { plainly, perhaps } = await scratchIn({ ...context, base: start }, tree, issueText(context.issue));
  const without = async (paths: string[]): Promise<Verdict> => {
    const scratch = paths.filter((path) => !meant.includes(path));
    const verdict = await withReproduction(context, judging, await context.repository.overlay(tree, start, scratch));
    return { ...verdict, leftOut: [...verdict.leftOut, ...leftOutAs("scratch", scratch)] };
  };
  const leanest = await without([...plainly, ...perhaps, ...rewritten]);
  for (const paths of leanest.result === "failed" ? [plainly, []] : []) {
    const fuller = await without(paths);
    if (fuller.result !== "failed") return fuller;
  }
  return leanest;
}

async function withReproduction(context: JudgingContext, judging: Judging, tree: string): Promise<Verdict> {
  const { repository, base } = context;
  const { reproduction } = judging;
  const judged = (proposed: string): Promise<Verdict> =>
    once(judging.verdicts, proposed, () => verdictOn(context, judging, proposed));
  if (!reproduction) return judged(tree);
  const verdict = await judged(await overlayReproduction(context, tree, reproduction));
  if (verdict.result !== "failed" || sharesOf(verdict).f2p < 1) return verdict;

  // The reproduction may share its file with an old test that had to change. Then the fixer's version of it is tried.
  const frozen = await treeOf(context, reproduction.patch);
  const added = (await repository.changes(base, frozen))
    .filter(({ status }) => status === "added")
    .map(({ path }) => path);
  const own = await judged(await repository.overlay(tree, frozen, added));
  return own.result === "failed" ? verdict : own;
}

async function verdictOn(
  context: JudgingContext,
  judging: Judging,
  proposed: string,
  mustBuild = false,
): Promise<Verdict> {
  const { repository } = context;
  const { baselines, reproduction, start } = judging;
  const prepared = await prepare(context, judging, proposed, mustBuild);
  if (prepared.kind === "rejected") return { ...rejection(context, prepared.finding), ...prepared.kept };

  const { subject, drift, replaced } = prepared;
  const { tree, patch, changes } = subject;
  const measured = await once(judging.measured, tree, () => measure(context, baselines, subject));
  const altered = [...new Set([...measured.measurements.altered, ...measured.rebuilt])];
  if (altered.length > 0 && drift === null && !mustBuild) return verdictOn(context, judging, proposed, true);

  const own = (await repository.changes(start, proposed))
    .map(({ path }) => path)
    .filter((path) => !reproduction?.files.includes(path));
  const outputs = measured.outputs.filter((path) => own.includes(path));
  if (outputs.length > 0) {
    const verdict = await verdictOn(context, judging, await repository.overlay(proposed, start, outputs), mustBuild);
    return { ...verdict, leftOut: [...verdict.leftOut, ...leftOutAs("scratch", outputs)] };
  }

  const measurements = { ...measured.measurements, altered: altered.filter((path) => !drift?.includes(path)) };
  const leftOut = leftOutAs(
    "rebuilt",
    replaced.filter((path) => own.includes(path)),
  );
  return { ...decide(measurements), patch, tree, changes, leftOut, measurements };
}

/** The reproduction's files that the candidate's author changed, and that the verdict's tree has as they were frozen. */
async function editsToReproduction(
  context: JudgingContext,
  { reproduction }: Judging,
  tree: string,
  verdict: Verdict,
): Promise<string[]> {
  if (!reproduction) return [];
  const changed = async (from: string, to: string): Promise<string[]> =>
    (await context.repository.changes(from, to)).map(({ path }) => path);
  const edited = await changed(tree, await overlayReproduction(context, tree, reproduction));
  const undone = verdict.patch ? await changed(tree, verdict.tree) : edited;
  return edited.filter((path) => undone.includes(path));
}

function once<Value>(known: Map<string, Promise<Value>>, key: string, work: () => Promise<Value>): Promise<Value> {
  const value = known.get(key) ?? work();
  known.set(key, value);
  return value;
}
