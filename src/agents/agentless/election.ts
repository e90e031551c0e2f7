import type { Filter, Votes } from "../../core/attempt.js";
import { sharesOf, type Verdict } from "../../core/verdict.js";
import { vote } from "../../core/vote.js";
import { decide } from "../../judge/decide.js";

export interface Dropped {
  kind: "dropped";
  filter: Filter;
  reason: string;
}

/** A sample that applies. Those with the same key mean the same. */
export interface ApplicableSample {
  kind: "standing";
  key: string;
  /** It seems not to parse, or to change no code. It is tested only if no other sample passes. */
  doubted?: boolean;
}

interface Judged<Sample> {
  sample: Sample;
  verdict: Verdict;
  count: number;
}

/**
 * Judges the earliest sample of each key, commonest key first, until no later one could win. When none passes, the
 * winner is the nearest miss; it is null only when no sample was left to judge.
 */
export async function elect<Sample extends ApplicableSample>(
  samples: (Sample | Dropped | null)[],
  judge: (sample: Sample) => Promise<Verdict>,
): Promise<{ winner: Judged<Sample> | null; votes: Votes }> {
  const dropped = { edits: 0, syntax: 0, regression: 0, reproduction: 0 };
  const standing: Sample[] = [];
  for (const sample of samples) {
    if (sample?.kind === "standing") standing.push(sample);
    else dropped[sample?.filter ?? "edits"]++;
  }

  const judged: Judged<Sample>[] = [];
  const tallies = (doubted: boolean) =>
    vote(standing.map((sample) => (Boolean(sample.doubted) === doubted ? sample.key : null)));
  dropped.syntax += standing.filter(({ doubted }) => doubted).length;
  for (const { first, count } of [...tallies(false), ...tallies(true)]) {
    const sample = standing[first] as Sample;
    if (sample.doubted) dropped.syntax -= count;
    const verdict = await judge(sample);
    judged.push({ sample, verdict, count });
    if (isUnbeatable(verdict)) break;
    if (verdict.result === "failed") dropped[filterOf(verdict)] += count;
  }
  const [winner = null] = judged.toSorted((a, b) => compare(b.verdict, a.verdict));
  const agreed = winner && winner.verdict.result !== "failed" ? winner.count : 0;
  return { winner, votes: { samples: samples.length, dropped, agreed } };
}

/** Whatever its proof lacks, such as a reproduction, every other patch's would lack too. */
export function isUnbeatable({ result, measurements }: Verdict): boolean {
  return result !== "failed" && measurements?.needChangedTests.length === 0 && measurements.altered.length === 0;
}

function filterOf({ measurements }: Verdict): Filter {
  if (!measurements) return "edits";
  return decide({ ...measurements, reproduction: null }).result === "failed" ? "regression" : "reproduction";
}

/** Positive when `a` is the better: by its result, then the fewest regressions, then the reproduction. */
function compare(a: Verdict, b: Verdict): number {
  const by = (merit: (verdict: Verdict) => number | boolean): number => Number(merit(a)) - Number(merit(b));
  return (
    by(isUnbeatable) ||
    by(({ result }) => result !== "failed") ||
    by(({ measurements }) => measurements !== null) ||
    by((verdict) => sharesOf(verdict).p2p) ||
    by((verdict) => sharesOf(verdict).f2p)
  );
}
