import type { Configuration } from "./configuration.js";
import type { Measure, NamedTask } from "./problem.js";
import type { ConfigurationScore } from "./result.js";

/** A configuration, and what it has done so far. */
export interface MeasuredConfiguration {
  configuration: Configuration;
  measures: Map<NamedTask, Measure>;
}

/** One configuration against another, task by task. */
export interface PairedScore {
  /** Tasks that only it resolved, and only the other. */
  wins: number;
  losses: number;
  /** Tasks on which it cost less, and more. */
  cheaper: number;
  dearer: number;
  /** The share of the other's total cost that it saved. */
  saving: number;
}

export function compare(
  candidate: MeasuredConfiguration,
  other: MeasuredConfiguration,
  tasks: NamedTask[],
): PairedScore {
  const tally = { wins: 0, losses: 0, cheaper: 0, dearer: 0 };
  let [usd, otherUsd] = [0, 0];
  for (const task of tasks) {
    const [ours, theirs] = [measureOf(candidate, task), measureOf(other, task)];
    if (ours.resolved !== theirs.resolved) tally[ours.resolved ? "wins" : "losses"]++;
    if (ours.usd !== theirs.usd) tally[ours.usd < theirs.usd ? "cheaper" : "dearer"]++;
    usd += ours.usd;
    otherUsd += theirs.usd;
  }
  return { ...tally, saving: otherUsd > 0 ? (otherUsd - usd) / otherUsd : 0 };
}

export function scoreOf(candidate: MeasuredConfiguration, tasks: NamedTask[]): ConfigurationScore {
  const score = { configuration: candidate.configuration, tasks: tasks.length, resolved: 0, usd: 0, seconds: 0 };
  for (const task of tasks) {
    const { resolved, usd, seconds } = measureOf(candidate, task);
    score.resolved += Number(resolved);
    score.usd += usd;
    score.seconds += seconds;
  }
  return score;
}

/** The most resolved first, and the cheapest on a tie. */
export function ranked<Ranked extends MeasuredConfiguration>(candidates: Ranked[], tasks: NamedTask[]): Ranked[] {
  return table(candidates, tasks).map(({ candidate }) => candidate);
}

/** The best few, ranked. Places go to the two ends of the Pareto front, then to the rest of it, then by rank. */
export function shortlist<Ranked extends MeasuredConfiguration>(
  candidates: Ranked[],
  tasks: NamedTask[],
  places: number,
): Ranked[] {
  const rows = table(candidates, tasks);
  const front = rows.filter((row) => !rows.some((other) => matches(other, row) && !matches(row, other)));
  const cheapest = front.toSorted((a, b) => a.usd - b.usd).slice(0, 1);
  const chosen = [...new Set([...rows.slice(0, 1), ...cheapest, ...front, ...rows])].slice(0, places);
  return rows.filter((row) => chosen.includes(row)).map(({ candidate }) => candidate);
}

function table<Ranked extends MeasuredConfiguration>(
  candidates: Ranked[],
  tasks: NamedTask[],
): (ConfigurationScore & { candidate: Ranked })[] {
  return candidates
    .map((candidate) => ({ candidate, ...scoreOf(candidate, tasks) }))
    .sort((a, b) => b.resolved - a.resolved || a.usd - b.usd);
}

function matches(one: ConfigurationScore, other: ConfigurationScore): boolean {
  return one.resolved >= other.resolved && one.usd <= other.usd && one.seconds <= other.seconds;
}

function measureOf({ measures }: MeasuredConfiguration, task: NamedTask): Measure {
  return measures.get(task) as Measure;
}
