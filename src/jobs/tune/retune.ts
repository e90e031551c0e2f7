import type { ConfigLayer } from "../../core/config/file.js";
import type { Config } from "../../core/config/schema.js";
import { ExplainedError, Outage } from "../../core/errors.js";
import type { FinishedRun, HeldTuning, TunedInForce, TuningStore } from "../../core/ports/tuning-store.js";
import { nameOf } from "../../core/run.js";
import type { TunedVersion } from "../../core/tuned-values.js";
import { type LimitDecision, tuneLimits } from "../../search/tuning/limits.js";
import type { Tuning } from "../../search/tuning/result.js";
import type { Rules } from "../worker/guard/rules.js";
import { type Paid, PLAN, tuneByTrials } from "./paid.js";
import { pastRuns, usualUsd } from "./past-runs.js";
import type { TrialRunner, TuningSubject } from "./trial-runner.js";
import { adopting, currentVersion, settingsOf, successorOf } from "./values.js";
import { describeLimit, describeTest } from "./wording.js";

export interface RetuneOptions {
  store: TuningStore;
  rules: Rules;
  held: HeldTuning;
  subject: TuningSubject;
  /** The maintainers' settings files, lowest precedence first. */
  written: ConfigLayer[];
  /** Called only for paid tuning. */
  openRunner(): Promise<TrialRunner>;
  /** Finds the tasks and says what would be done, but spends and changes nothing. */
  dryRun: boolean;
  say(line: string): void;
  /** Called between trials. What it throws ends the tuning, which goes on from there when it is started again. */
  pause(): Promise<void>;
}

/** A tuning that reached the holdout, and so used it up. */
export interface LastTest {
  at: number;
  tuning: Exclude<Tuning, { kind: "untested" }>;
}

export interface RetuneResult {
  repository: string;
  at: number;
  dryRun: boolean;
  /** What stopped it short; the settings are then as they were. */
  failure: string | null;
  changed: boolean;
  paid: Paid;
  /** Empty when there was no past run to go by. */
  limits: LimitDecision[];
  lastTest: LastTest | null;
  monthUsd: number;
  settings: Config["tuning"];
  tuned: TunedInForce | null;
  versions: TunedVersion[];
}

interface Situation extends RetuneOptions {
  current: TunedVersion;
  config: Config;
  runs: FinishedRun[];
}

const MOST_RUNS = 500;
export const LAST_TEST = "last-test";

/** One tuning of one repository: first by trials, if they are paid for, and then by past runs. */
export async function retune(retuning: RetuneOptions): Promise<RetuneResult> {
  const { store, held, written, dryRun } = retuning;
  const { repository } = held;
  const current = await currentVersion(store, repository);
  const config = retuning.rules.bind(settingsOf(current, written).config);
  const runs = await store.finishedRuns(repository, MOST_RUNS);
  const situation = { ...retuning, current, config, runs };

  const result: Pick<RetuneResult, "paid" | "limits" | "failure"> = {
    paid: { kind: "off" },
    limits: [],
    failure: null,
  };
  try {
    if (config.tuning.usd_per_month > 0 || dryRun) result.paid = await byTrials(situation);
    // Past runs say nothing about values that have only just been adopted.
    const adopted = result.paid.kind === "tuned" && result.paid.tuning.kind === "adopted";
    if (!adopted) result.limits = await byPastRuns(situation);
  } catch (error) {
    // A passing outage postpones the tuning. A fault that needs mending goes into its report.
    if (!(error instanceof ExplainedError) || (error instanceof Outage && !error.needsMending)) throw error;
    result.failure = error.message;
  }

  const versions = await store.versions(repository);
  const latest = versions.at(-1) ?? current;
  return {
    ...result,
    repository: nameOf(held),
    at: Date.now(),
    dryRun,
    changed: latest.version !== current.version,
    lastTest: await held.recall<LastTest>(LAST_TEST),
    monthUsd: await store.monthUsd(repository),
    settings: config.tuning,
    tuned: settingsOf(latest, written).tuned ?? null,
    versions,
  };
}

async function byTrials(situation: Situation): Promise<Paid> {
  const { store, held, config, current, written } = situation;
  const paid = await tuneByTrials({
    ...situation,
    runner: await situation.openRunner(),
    leftUsd: Math.max(0, config.tuning.usd_per_month - (await store.monthUsd(held.repository))),
    usualUsd: usualUsd(situation.runs),
    lastHoldout: (await held.recall<LastTest>(LAST_TEST))?.tuning.holdout ?? [],
  });
  if (paid.kind !== "tuned") return paid;

  const { tuning } = paid;
  if (tuning.kind !== "untested") await held.keep(LAST_TEST, { at: Date.now(), tuning } satisfies LastTest);
  if (tuning.kind === "adopted") {
    const values = adopting(current, tuning.test.challenger.configuration, written);
    await store.addVersion(held.repository, successorOf(current, { ...values, because: describeTest(tuning.test) }));
  }
  await held.keep(PLAN, null);
  return paid;
}

async function byPastRuns(situation: Situation): Promise<LimitDecision[]> {
  const { store, held, subject, config, current, written } = situation;
  const recent = situation.runs.filter(({ start }) => Date.parse(start.at) >= current.evidenceFrom);
  const runs = "tasks" in subject ? [] : await pastRuns(recent, subject);
  if (runs.length === 0) return [];

  const untuned = settingsOf({ ...current, limits: {} }, written).config;
  const decisions = tuneLimits({ runs, config, untuned, written });
  const changes = decisions.filter((decision) => decision.kind !== "kept");
  if (changes.length === 0 || situation.dryRun) return decisions;
  const limits = { ...current.limits, ...Object.fromEntries(changes.map(({ key, to }) => [key, to])) };
  const because = changes.map((change) => `\`${change.key}\`: ${describeLimit(change)}`).join(" ");
  await held.renew();
  await store.addVersion(held.repository, successorOf(current, { limits, because }));
  return decisions;
}
