import type { Verdict } from "../core/verdict.js";
import { vote } from "../core/vote.js";

export interface Candidate {
  verdict: Pick<Verdict, "result" | "evidence">;
  patchKey: string | null;
}

const RESULTS: Verdict["result"][] = ["fixed", "unverified", "failed"];

/**
 * The best result; then any that was tested, the fewest regressions, the most cases mended, the most votes. Different
 * patches that are equal in all of these are all given, earliest first.
 */
export function select<Chosen extends Candidate>(candidates: Chosen[]): [Chosen, ...Chosen[]] {
  const votes = new Map<string | null, number>();
  for (const { key, count } of vote(candidates.map(({ patchKey }) => patchKey))) votes.set(key, count);

  const demerits = ({ verdict: { result, evidence }, patchKey }: Candidate): number[] => [
    RESULTS.indexOf(result),
    evidence ? 0 : 1,
    regressionsIn(evidence),
    -(evidence?.reproduction?.cases.filter(({ after }) => after === "passed").length ?? 0),
    -(votes.get(patchKey) ?? 0),
  ];
  const best = candidates.reduce((first, next) => (comesBefore(demerits(next), demerits(first)) ? next : first));
  const equals = candidates.filter((each) => !comesBefore(demerits(best), demerits(each)));
  const distinct = equals.filter((each) => each === equals.find(({ patchKey }) => patchKey === each.patchKey));
  return [best, ...distinct.slice(1)];
}

/** A suite or a check that gives only an exit status counts as one test. */
function regressionsIn(evidence: Verdict["evidence"]): number {
  if (!evidence) return 0;
  const { suite, checks } = evidence;
  const commands = suite.kind === "exit-status" ? [suite, ...checks] : checks;
  const named = suite.kind === "named" ? suite.regressions.length + Number(suite.badExit !== null) : 0;
  return named + commands.filter(({ before, after }) => before && !after).length;
}

function comesBefore(a: number[], b: number[]): boolean {
  return (a.map((value, at) => value - (b[at] ?? 0)).find((difference) => difference !== 0) ?? 0) < 0;
}
