import { sum } from "simple-statistics";
import type { ConfigLayer } from "../../core/config/file.js";
import type { Config } from "../../core/config/schema.js";
import { isWritten, valueAt } from "./configuration.js";
import { binomialTail } from "./sign-test.js";

export const LIMIT_KEYS = [
  "agents.reporter.steps",
  "agents.fixer.steps",
  "search.rounds",
  "budget.usd_per_issue",
] as const;
export type LimitKey = (typeof LIMIT_KEYS)[number];

export interface PastRun {
  /**
   * Whether its pull request was merged; null while its issue is open. Such a run is evidence only that a limit is too
   * tight, which would otherwise hide itself by leaving issues open.
   */
  merged: boolean | null;
  /** Model calls in each of an agent's conversations. */
  steps: Record<keyof Config["agents"], number[]>;
  attempts: number;
  /** The attempt whose patch was published, from 1. */
  chosenAttempt: number | null;
  /** Null when a price was unknown. */
  usd: number | null;
  /** Those in force for it. */
  limits: Record<LimitKey, number>;
  /** Those that cut it, or one of its conversations, short. */
  hit: LimitKey[];
}

export interface TuningHistory {
  /** Oldest first. */
  runs: PastRun[];
  /** The settings in force, and as they would be had `tuneLimits` never changed one. */
  config: Config;
  untuned: Config;
  /** The maintainers' own files. A key that one of them sets is not tuned. */
  written: ConfigLayer[];
}

/** Amounts are in the limit's own unit: steps, rounds or dollars. `most` is the most that any success needed. */
export type LimitChange =
  /** `saved` of the `used` by past runs would have been saved, by cutting `runsCut` unmerged runs short. */
  | { kind: "lowered"; to: number; successes: number; most: number; used: number; saved: number; runsCut: number }
  | { kind: "raised"; to: number; reason: "hit-often"; hits: number; runs: number }
  | { kind: "raised"; to: number; reason: "close-call"; most: number }
  | { kind: "kept"; reason: "too-few-successes"; successes: number; needed: number }
  | { kind: "kept"; reason: "written" | "little-to-save" | "was-too-tight" };

export type LimitDecision = LimitChange & { key: LimitKey; from: number };

/**
 * The largest of 29 successes covers nine in ten of all successes, with 95% confidence (0.9^29 < 0.05), whatever their
 * distribution. The margin is for the rest.
 */
const LEAST_SUCCESSES = 29;
const MARGIN = 1.5;
/** The share of past use that a lower limit must have saved to be worth a change. */
const LEAST_SAVING = 0.05;
const RECENT_RUNS = 20;
const LEAST_HITS = 2;
const ALARM = 0.1;

/** How one limit is read from a run. */
interface Gauge {
  key: LimitKey;
  /** Each amount that the limit applied to; none when it is unknown. */
  used(run: PastRun): number[];
  /** The part of that without which the run would have ended otherwise. */
  needed(run: PastRun): number[];
  withMargin(most: number): number;
}

/** One decision for each limit, from past runs alone. */
export function tuneLimits(history: TuningHistory): LimitDecision[] {
  const { runs, config, untuned, written } = history;
  return gaugesOf(config).map((gauge) => {
    const { key } = gauge;
    const from = valueAt(config, key) as number;
    if (isWritten(written, key)) return { key, from, kind: "kept", reason: "written" };
    return { key, from, ...(raise(gauge, runs, from, valueAt(untuned, key) as number) ?? lower(gauge, runs, from)) };
  });
}

function gaugesOf({ search }: Config): Gauge[] {
  const steps = (agent: keyof Config["agents"]): Gauge => ({
    key: `agents.${agent}.steps`,
    used: (run) => run.steps[agent],
    needed: (run) => run.steps[agent],
    withMargin: (most) => Math.ceil(Math.max(most * MARGIN, most + 5)),
  });
  const roundOf = (attempt: number): number => Math.max(0, Math.ceil((attempt - search.bootstrap) / search.neighbours));
  const dollars = ({ usd }: PastRun): number[] => (usd === null ? [] : [usd]);
  return [
    steps("reporter"),
    steps("fixer"),
    {
      key: "search.rounds",
      used: ({ attempts }) => [roundOf(attempts)],
      needed: ({ attempts, chosenAttempt }) => [roundOf(chosenAttempt ?? attempts)],
      withMargin: (most) => Math.ceil(Math.max(most * MARGIN, most + 1)),
    },
    {
      key: "budget.usd_per_issue",
      used: dollars,
      needed: dollars,
      // The ledger reserves a call's worst case, so a run needs more room than it spends.
      withMargin: (most) => Math.ceil(Math.max(most * MARGIN, most + 0.25) * 100) / 100,
    },
  ];
}

function raise(gauge: Gauge, runs: PastRun[], limit: number, untuned: number): LimitChange | null {
  if (limit >= untuned) return null;
  const pressure = pressureOn(gauge, runs, limit);
  if (pressure) return { kind: "raised", reason: "hit-often", to: Math.min(untuned, limit * 2), ...pressure };
  const most = mostNeeded(gauge, runs);
  if (gauge.withMargin(most) <= limit) return null;
  return { kind: "raised", reason: "close-call", to: Math.min(untuned, gauge.withMargin(most)), most };
}

function lower(gauge: Gauge, runs: PastRun[], limit: number): LimitChange {
  const { key } = gauge;
  // A run under a tighter limit cannot show what a success may need under this one.
  const closed = runs.filter((run) => run.merged !== null && run.limits[key] >= limit && gauge.used(run).length > 0);
  const successes = closed.filter(({ merged }) => merged).length;
  if (successes < LEAST_SUCCESSES) {
    return { kind: "kept", reason: "too-few-successes", successes, needed: LEAST_SUCCESSES };
  }

  const most = mostNeeded(gauge, runs);
  const to = gauge.withMargin(most);
  const usedUnder = (cap: number): number => sum(closed.flatMap(gauge.used).map((amount) => Math.min(amount, cap)));
  const used = usedUnder(limit);
  const saved = used - usedUnder(to);
  if (saved <= used * LEAST_SAVING) return { kind: "kept", reason: "little-to-save" };

  const tried = [...new Set(runs.map(({ limits }) => limits[key]))];
  if (tried.some((level) => level >= to && level < limit && pressureOn(gauge, runs, level))) {
    return { kind: "kept", reason: "was-too-tight" };
  }
  const runsCut = closed.filter((run) => !run.merged && goesPast(gauge, run, to)).length;
  return { kind: "lowered", to, successes, most, used, saved, runsCut };
}

/** Hopeless runs hit any limit, and cutting them is its purpose. The alarm is more hits than looser runs foretold. */
function pressureOn(gauge: Gauge, runs: PastRun[], limit: number): { hits: number; runs: number } | null {
  const recent = runs.filter(({ limits }) => limits[gauge.key] === limit).slice(-RECENT_RUNS);
  const hits = recent.filter(({ hit }) => hit.includes(gauge.key)).length;
  const looser = runs.filter(({ limits }) => limits[gauge.key] > limit);
  const foretold = looser.filter((run) => goesPast(gauge, run, limit)).length / Math.max(1, looser.length);
  return hits >= LEAST_HITS && binomialTail(hits, recent.length, foretold) <= ALARM
    ? { hits, runs: recent.length }
    : null;
}

function goesPast(gauge: Gauge, run: PastRun, limit: number): boolean {
  return gauge.used(run).some((amount) => amount > limit);
}

function mostNeeded(gauge: Gauge, runs: PastRun[]): number {
  return Math.max(0, ...runs.filter(({ merged }) => merged).flatMap(gauge.needed));
}
