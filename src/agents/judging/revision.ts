import type { StandingChange } from "../../core/challenge.js";
import { codeList } from "../../core/markdown/safe.js";
import type { Reproduction } from "../../core/report.js";
import type { Verdict } from "../../core/verdict.js";
import { isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import type { Baselines } from "../../judge/baseline.js";
import { inCleanRoom } from "../../judge/clean-room.js";
import { mayHoldInlineTests, overlayTests } from "../../judge/inline-tests/overlay.js";
import { runReproduction } from "../../judge/reproduction.js";
import { patchOf } from "../../judge/trees.js";
import { withChangeIfStanding } from "../challenge/standing.js";
import type { JudgingContext } from "../loop/context.js";
import { type Candidate, judgeCandidate, newJudging, rejection } from "./candidate.js";
import { type Merging, unresolved } from "./conflicts.js";
import { type ReproductionRefusal, tryOnBase } from "./reproduce.js";

/** A reproduction, and the commit on which it was seen failing. */
export interface Frozen {
  /** It is no longer the one that the reporter wrote. */
  revised?: boolean;
  reproduction: Reproduction;
  base: string;
}

/** What a follow-up builds on. */
export interface RevisionBase {
  /** The branch's tree, with the base merged into it when `merging`. */
  start: string;
  merging: Merging | null;
  frozen: Frozen | null;
  /** Where the reproduction is said to be, when no record of it is left. */
  recovered?: Revision["claim"];
  /** What the last verdict found of the challenge's test, if that still failed. */
  change?: StandingChange;
  /** A person asked for something, which may be a change to what the reproduction tests. */
  steered: boolean;
}

export interface Revision extends Pick<Candidate, "keep" | "leftOut"> {
  tree: string;
  /** Where the reproduction now is, if it has moved. */
  claim?: Pick<Reproduction, "files" | "command">;
}

export interface Judged {
  verdict: Verdict;
  /** As the tree has it; null when that does not count. */
  reproduction: Reproduction | null;
  /** The agent changed the reproduction, and this is why it no longer counts. */
  spoiled: ReproductionRefusal | null;
  /** What became of the reproduction, as Markdown. */
  note: string | null;
}

/**
 * Judges a pull request's whole change, people's commits included. A reproduction that differs from the frozen one, or
 * that stands on another base, has to be seen failing again.
 */
export async function judgeRevision(
  context: JudgingContext,
  baselines: Baselines,
  revisionBase: RevisionBase,
  path: string,
  revision: Revision,
): Promise<Judged> {
  const { repository, journal } = context;
  const { start, merging, frozen, steered } = revisionBase;
  const { tree, keep, leftOut = [] } = revision;
  const rejected = (text: string, output?: string): Judged => ({
    verdict: { ...rejection(context, { text, output }), leftOut },
    reproduction: null,
    spoiled: null,
    note: null,
  });
  const marked = merging ? await unresolved(repository, tree, merging) : [];
  if (marked.length > 0) return rejected(`The merge still has conflicts in ${codeList(marked, 8)}.`);

  const known = frozen?.reproduction ?? revisionBase.recovered;
  const claim = revision.claim ?? known;
  const now =
    claim &&
    (await journal.step("revised-test", `${path}/reproduce`, () => retry(context, baselines, frozen, tree, claim)));
  const [reproduction, refusal] = now && "reason" in now ? [null, now] : [now ?? null, null];
  const files = [...new Set([...(frozen?.reproduction.files ?? []), ...(claim?.files ?? [])])];
  const withItsTests = await overlayTests(context, start, { from: start, to: tree }, files);
  const touched = claim?.command !== known?.command || (await repository.changes(start, withItsTests)).length > 0;
  if (touched && !steered) {
    if (refusal)
      return rejected(`The reproduction was changed, and no longer counts. ${refusal.reason}`, refusal.output);
    const holds = await journal.step("unchanged-test", `${path}/unchanged`, () =>
      passesUnchanged(context, revisionBase, tree),
    );
    if (!holds) return rejected("The patch fails the reproduction as it was, and nobody asked for that to change.");
  }

  const judging = newJudging(baselines, { reproduction, title: null, start });
  const candidate = { patch: await patchOf(context, tree), keep, leftOut };
  const judged = await judgeCandidate(context, judging, `${path}/verdict`, candidate);
  const verdict = await withChangeIfStanding(context, `${path}/standing`, judged, revisionBase.change);
  const isRevised =
    touched || frozen?.revised || (frozen?.base === context.base && frozen.reproduction.patch !== reproduction?.patch);
  const note = refusal
    ? `The reproduction, as the branch now has it, does not count on ${context.base.slice(0, 7)}. ${refusal.reason}`
    : isRevised
      ? `The reproduction ${touched ? "was changed" : "differs from the first one"}, and was again seen failing on ${context.base.slice(0, 7)}. Please check that it still tests the issue.`
      : null;
  return { verdict, reproduction, spoiled: touched ? refusal : null, note };
}

async function retry(
  context: JudgingContext,
  baselines: Baselines,
  frozen: Frozen | null,
  tree: string,
  claim: NonNullable<Revision["claim"]>,
): Promise<Reproduction | ReproductionRefusal> {
  const { repository, base } = context;
  const present = new Set((await repository.listFiles(tree)).map(({ path }) => path));
  const named = claim.files.filter((path) => present.has(path) && !isRunnerSettings(path));
  const wanted = named.filter((path) => isTestFile(path) || mayHoldInlineTests(path));
  const tests = await overlayTests(context, base, { from: base, to: tree }, wanted);
  const changed = (await repository.changes(base, tests)).map(({ path }) => path);
  const files = wanted.filter((path) => isTestFile(path) || changed.includes(path));
  if (files.length === 0) return { reason: "None of its test files is there.", output: "" };
  const { command } = claim;
  const patch = await patchOf(context, tests);
  if (frozen?.base === base && frozen.reproduction.patch === patch && frozen.reproduction.command === command)
    return frozen.reproduction;
  const result = await tryOnBase(context, baselines, { patch, files, command });
  return result.kind === "reproduced" ? result.reproduction : result;
}

/** Whether the tree passes the reproduction as the branch had it. One that was in conflict cannot be asked. */
async function passesUnchanged(
  context: JudgingContext,
  { start, frozen, merging }: RevisionBase,
  tree: string,
): Promise<boolean> {
  if (!frozen || frozen.reproduction.files.some((file) => merging?.conflicts.includes(file))) return true;
  const { reproduction } = frozen;
  const asItWas = await overlayTests(context, tree, { from: context.base, to: start }, reproduction.files);
  const patch = await patchOf(context, asItWas);
  const [project] = await context.environment.projectsFor(reproduction.files, context.signal);
  const room = { ...context, environment: project?.environment ?? context.environment };
  const { cases } = await inCleanRoom(room, patch, (sandbox) => runReproduction(sandbox, reproduction));
  return cases.every(({ after }) => after === "passed");
}
