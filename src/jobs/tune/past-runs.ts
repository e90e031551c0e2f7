import type { RunResult } from "../../core/journal/result.js";
import type { Archive } from "../../core/ports/archive.js";
import type { FinishedRun } from "../../core/ports/tuning-store.js";
import { LIMIT_KEYS, type LimitKey, type PastRun } from "../../search/tuning/limits.js";
import { stepsOf } from "../publish/cost.js";

const resultOf = ({ end }: FinishedRun): RunResult => end.data;

/** What the journals say of each run, with what has since become of its issue and its pull request. */
export async function pastRuns(finished: FinishedRun[], archive: Pick<Archive, "closedSince">): Promise<PastRun[]> {
  const runs = finished.filter(isInformative);
  if (!runs[0]) return [];
  const closed = await archive.closedSince(Date.parse(runs[0].start.at));
  // A later run replaces the branch, so only the last one's patch can have been merged.
  const lastOn = new Map(runs.map((run) => [resultOf(run).pullRequest?.number, run]));
  return runs.map((run) => {
    const pull = resultOf(run).pullRequest?.number;
    const merged = pull !== undefined && lastOn.get(pull) === run && closed.get(pull)?.merged === true;
    return { ...useOf(run), merged: merged || (closed.has(run.issue ?? 0) ? false : null) };
  });
}

/** Leaves out runs that were cut short and patches that were never offered: neither shows whether a limit is right. */
function isInformative(run: FinishedRun): boolean {
  const { outcome, patch, pullRequest } = resultOf(run);
  return run.issue !== null && outcome !== "error" && outcome !== "cancelled" && (!patch || pullRequest !== null);
}

function useOf(run: FinishedRun): Omit<PastRun, "merged"> {
  const { config } = run.start.data;
  const { outcome, cap, attempts, chosenAttempt, spend } = resultOf(run);
  const { method, bootstrap, rounds, neighbours } = config.search;
  const steps = { reporter: stepsOf("reporter", run.entries), fixer: stepsOf("fixer", run.entries) };
  const reached: Record<LimitKey, boolean> = {
    "agents.reporter.steps": steps.reporter.some((taken) => taken >= config.agents.reporter.steps),
    "agents.fixer.steps": steps.fixer.some((taken) => taken >= config.agents.fixer.steps),
    "search.rounds": outcome === "not_fixed" && method !== "none" && attempts >= bootstrap + rounds * neighbours,
    "budget.usd_per_issue": cap?.key === "budget.usd_per_issue",
  };
  const limits = {
    "agents.reporter.steps": config.agents.reporter.steps,
    "agents.fixer.steps": config.agents.fixer.steps,
    "search.rounds": rounds,
    "budget.usd_per_issue": config.budget.usd_per_issue,
  };
  return { steps, attempts, chosenAttempt, usd: spend.usd, limits, hit: LIMIT_KEYS.filter((key) => reached[key]) };
}

/** What a run that called a model has cost on average; null before the first. */
export function usualUsd(finished: FinishedRun[]): number | null {
  const costs = finished.flatMap((run) => resultOf(run).spend.usd || []);
  return costs.length > 0 ? costs.reduce((sum, usd) => sum + usd) / costs.length : null;
}
