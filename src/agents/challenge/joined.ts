import type { ChallengeTrial, TriedCase } from "../../core/challenge.js";
import type { Reproduction } from "../../core/report.js";
import type { Baselines } from "../../judge/baseline.js";
import { overlayTests } from "../../judge/inline-tests/overlay.js";
import { commandFor, runOnTree } from "../../judge/run-tree.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";

/** The reproduction with these of a challenge's files frozen into it, so that their sound cases must pass too. */
export async function joinedReproduction(
  context: JudgingContext,
  baselines: Baselines,
  frozen: Reproduction,
  trial: ChallengeTrial,
  taken: string[],
): Promise<Reproduction> {
  const challenged = await treeOf(context, trial.patch);
  const tree = await overlayTests(
    context,
    await treeOf(context, frozen.patch),
    { from: context.base, to: challenged },
    taken,
  );
  const files = [...new Set([...frozen.files, ...taken])];
  const isTaken = ({ file }: TriedCase): boolean => taken.length === trial.files.length || taken.includes(file ?? "");
  const cases = [...trial.confirmed, ...trial.guards].filter(isTaken);
  const were = (before: TriedCase["before"]): TriedCase[] => cases.filter((each) => each.before === before);
  const ids = (earlier: string[], more: { id: string }[]): string[] => [
    ...new Set([...earlier, ...more.map(({ id }) => id)]),
  ];

  const failing = ids(frozen.failing, were("failed"));
  const passing = ids(frozen.passing, were("passed"));
  const unloaded = were("could not run").flatMap(({ file }) => file ?? taken);
  // The cases of a file that could not run on the base are recognised by being unknown, so none may be listed.
  const others = ids([...frozen.others, ...(frozen.unfinished.length > 0 ? [] : trial.others)], trial.unsound);
  const wanted = ids([...failing, ...passing], cases);

  const runsAll = async (command: string): Promise<boolean> => {
    const run = await runOnTree(context, challenged, { files, command, seconds: frozen.timeoutSeconds });
    const reported = new Set(run.cases.map(({ id }) => id));
    return wanted.every((id) => reported.has(id));
  };
  const single = files.length === frozen.files.length ? frozen.command : null;
  let command = frozen.command === trial.command ? frozen.command : null;
  if (!command && single && (await runsAll(single))) command = single;
  if (!command) {
    const narrowed = await commandFor(context, challenged, files, baselines);
    const isWhole = narrowed !== null && frozen.unfinished.length === 0 && (await runsAll(narrowed));
    command = isWhole ? narrowed : `(${frozen.command}); (${trial.command})`;
  }
  return {
    ...frozen,
    patch: await patchOf(context, tree),
    files,
    command,
    failing,
    passing,
    unfinished: [...new Set([...frozen.unfinished, ...unloaded])],
    others: others.filter((id) => !wanted.includes(id)),
  };
}
