import type { ChallengeTrial } from "../../core/challenge.js";
import { issueText } from "../../core/issue.js";
import { code } from "../../core/markdown/safe.js";
import type { Patch, Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { clip, textOf } from "../../core/text.js";
import { overlayReproduction } from "../../judge/inline-tests/overlay.js";
import { runOnTree } from "../../judge/run-tree.js";
import { limitWithin } from "../../judge/time.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import type { Proposal, ReproductionRefusal } from "../judging/reproduce.js";
import type { JudgingContext } from "../loop/context.js";
import { protection } from "../prepare/protected.js";
import { isQuiet, onlyGrew, type RepeatedRuns, readChallenge } from "./reading.js";

/** A patch that has passed, with the reproduction that it holds. */
export interface Challenged {
  patch: Patch;
  reproduction: Reproduction;
}

/** For one run of a challenge's tests. */
export const MOST_SECONDS = 120;

/** Runs a challenge's tests on clean copies of the patch and the base. No word of a model enters into the result. */
export async function tryChallenge(
  context: JudgingContext,
  challenged: Challenged,
  { patch, files, command }: Proposal,
): Promise<ChallengeTrial | ReproductionRefusal> {
  const { repository } = context;
  const [frozen, passed] = [
    await treeOf(context, challenged.reproduction.patch),
    await treeOf(context, challenged.patch),
  ];
  const withPatch = await overlayReproduction(context, passed, { patch, files });
  const withoutPatch = await overlayReproduction(context, frozen, { patch, files });
  const changes = await repository.changes(passed, withPatch);
  const [added, grown] = ["added", "modified"].map((status) =>
    changes.filter((change) => change.status === status).map(({ path }) => path),
  ) as [string[], string[]];
  const objection = protection(context.config, files) ?? (await rewritingIn(context, passed, withPatch, grown));
  if (objection) return { reason: objection, output: "" };

  const seconds = limitWithin(context.time, MOST_SECONDS);
  const run = (tree: string): Promise<TestRun> => runOnTree(context, tree, { files, command, seconds });
  const first = await run(withPatch);
  const refusal = (reason: string): ReproductionRefusal => ({ reason, output: clip(first.output, 3000) });
  if (first.runners.length === 0 && first.exitCode !== null)
    return refusal("Its command gives only an exit status. Use the test runner, so that cases are seen by name.");
  if (isQuiet(first)) return refusal("None of its cases fails with the patch.");

  const base: RepeatedRuns = [await run(withoutPatch), await run(withoutPatch)];
  // Running out of time shows nothing of a test that is nearly as slow without the patch.
  if (first.exitCode === null && base.some(({ ms }) => ms > (seconds * 1000) / 2))
    return refusal("It is too slow, with the patch and without it.");
  const patched: RepeatedRuns = [first, await run(withPatch)];
  const earlier = grown.length > 0 ? await run(await repository.overlay(withPatch, passed, grown)) : null;
  const old = new Set(earlier?.cases.map(({ id }) => id));
  const isNew = ({ id, file }: TestCase): boolean =>
    (file !== null && added.includes(file)) || (!old.has(id) && (file === null || grown.includes(file)));

  const reading = readChallenge({ base, patched, isNew, issue: issueText(context.issue) });
  if (reading.confirmed.length + reading.unsound.length === 0)
    return refusal("No case that you wrote was seen to run and fail.");
  return { patch: await patchOf(context, withPatch), files, command, ...reading };
}

/** A challenge that could rewrite a test could loosen the proof that the patch already has. */
async function rewritingIn(
  { repository }: JudgingContext,
  from: string,
  to: string,
  paths: string[],
): Promise<string | null> {
  for (const path of paths) {
    if (!onlyGrew(textOf(await repository.readFile(from, path)), textOf(await repository.readFile(to, path))))
      return `It changes or removes lines of ${code(path)}. A challenge may only add tests.`;
  }
  return null;
}
