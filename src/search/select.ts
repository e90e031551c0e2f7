import { namedSuites, totalsOf, turnedRed } from "../core/measurements.js";
import type { Verdict } from "../core/verdict.js";
import { vote } from "../core/vote.js";

export interface RankableCandidate {
  verdict: Pick<Verdict, "result" | "measurements">;
  patchKey: string | null;
}

const RESULTS: Verdict["result"][] = ["fixed", "unverified", "failed"];

/**
 * The best result; then any that was tested, the fewest regressions, the most cases mended, the most votes. Different
 * patches that are equal in all of these are all given, earliest first.
 */
export function select<Chosen extends RankableCandidate>(candidates: Chosen[]): [Chosen, ...Chosen[]] {
  const votes = new Map<string | null, number>();
  for (const { key, count } of vote(candidates.map(({ patchKey }) => patchKey))) votes.set(key, count);

  const demerits = ({ verdict: { result, measurements }, patchKey }: RankableCandidate): number[] => [
    RESULTS.indexOf(result),
    measurements ? 0 : 1,
    regressionsIn(measurements),
    -(measurements?.reproduction?.cases.filter(({ after }) => after === "passed").length ?? 0),
    -(votes.get(patchKey) ?? 0),
  ];
  const best = candidates.reduce((first, next) => (comesBefore(demerits(next), demerits(first)) ? next : first));
  const equals = candidates.filter((each) => !comesBefore(demerits(best), demerits(each)));
  const distinct = equals.filter((each) => each === equals.find(({ patchKey }) => patchKey === each.patchKey));
  return [best, ...distinct.slice(1)];
}

/** A suite or a check that gives only an exit status counts as one test. */
function regressionsIn(measurements: Verdict["measurements"]): number {
  if (!measurements) return 0;
  const { suites, checks } = measurements;
  const commands = [...suites.filter((suite) => suite.kind === "exit-status"), ...checks];
  const redRuns = namedSuites(measurements).flatMap(({ runs }) => runs.filter(turnedRed));
  const named = totalsOf(measurements).broken.length || redRuns.length;
  return named + commands.filter(({ before, after }) => before && after === false).length;
}

function comesBefore(a: number[], b: number[]): boolean {
  return (a.map((value, at) => value - (b[at] ?? 0)).find((difference) => difference !== 0) ?? 0) < 0;
}
