import { ConfigError, type ConfigLayer, parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { Outage } from "../../core/errors.js";
import type { Archive } from "../../core/ports/archive.js";
import type { Consumer, Queue } from "../../core/ports/queue.js";
import type { HeldTuning, TuningStore } from "../../core/ports/tuning-store.js";
import { HOUR_MS } from "../../core/quota.js";
import { type InRepository, Interrupted, nameOf } from "../../core/run.js";
import { nextDue } from "../../core/schedule.js";
import type { Log } from "../run/services.js";
import type { Guarded } from "../worker/guard/guarded.js";
import type { Rules } from "../worker/guard/rules.js";
import { whileHeld } from "./lease.js";
import { publishReport, publishSettingsError } from "./publish.js";
import { type RetuneOptions, retune } from "./retune.js";
import type { TrialRunner, TrialRunnerOptions } from "./trial-runner.js";

export interface SchedulerOptions {
  store: TuningStore;
  rules: Rules;
  log: Log;
  archiveFor(target: InRepository & { installation: number }, signal: AbortSignal): Guarded<Archive>;
  runnerFor(options: Pick<TrialRunnerOptions, "repository" | "subject" | "signal" | "say" | "pause">): TrialRunner;
}

const POLL_MS = 5000;

/** Tunes each repository when it is due, one at a time. `stop` leaves a tuning under way due, to be resumed. */
export function startScheduler(queue: Queue, options: SchedulerOptions): Consumer {
  const stopping = new AbortController();
  const polling = queue.repeat("tuning", POLL_MS, () =>
    tuneNextDue(options, stopping.signal).catch((err: unknown) =>
      options.log.error({ err }, "The schedule could not be read"),
    ),
  );
  return {
    stop(): Promise<void> {
      stopping.abort();
      return polling.stop();
    },
  };
}

export async function tuneNextDue(options: SchedulerOptions, stop: AbortSignal): Promise<void> {
  const { store, log } = options;
  const held = await store.claimDue();
  if (!held) return;
  const { repository } = held;
  let { schedule } = held;
  try {
    await whileHeld(held, stop, async (signal) => {
      if (!options.rules.serves(nameOf(held))) return;
      const archive = options.archiveFor(held, signal);
      const written = await readSettings(store, held, archive);
      schedule = resolveConfig(...written).tuning.schedule;
      if (schedule !== "never") await tuneAndReport(options, { held, archive, written, signal });
    });
  } catch (err) {
    if (err instanceof Interrupted) return held.release();
    if (err instanceof Outage && !err.needsMending) {
      log.warn({ repository, cause: err.message }, "A tuning met an outage, and goes on later");
      return held.release({ schedule, dueAt: Date.now() + Math.max(HOUR_MS, err.retryAfterMs ?? 0) });
    }
    log.error({ err, repository }, "A tuning failed, and waits for its next turn");
  }
  await held.release({ schedule, dueAt: nextDue(schedule, repository, Date.now()) });
}

async function readSettings(store: TuningStore, held: HeldTuning, archive: Archive): Promise<ConfigLayer[]> {
  try {
    return (await archive.readConfigFiles()).map(parseConfigFile);
  } catch (error) {
    if (error instanceof ConfigError) await publishSettingsError(store, held, archive, error);
    throw error;
  }
}

async function tuneAndReport(
  { store, rules, log, runnerFor }: SchedulerOptions,
  {
    held,
    archive,
    written,
    signal,
  }: { held: HeldTuning; archive: Archive; written: ConfigLayer[]; signal: AbortSignal },
): Promise<void> {
  const { repository } = held;
  const watch: Pick<RetuneOptions, "say" | "pause"> = {
    say: (line) => log.info({ repository }, `Tuning: ${line}`),
    async pause() {
      if (signal.aborted || (await store.hasRuns())) throw new Interrupted({ kind: "handed-over" });
    },
  };
  const openRunner = async (): Promise<TrialRunner> => runnerFor({ ...watch, repository, subject: archive, signal });
  const retuned = await retune({
    ...watch,
    store,
    rules,
    held,
    subject: archive,
    written,
    openRunner,
    dryRun: false,
  });
  // A tuning that was cut short may look like one that failed.
  if (retuned.failure) signal.throwIfAborted();
  const { changed, failure } = retuned;
  log.info({ repository, changed, failure, version: retuned.tuned?.version }, "A tuning ended");
  await publishReport(held, archive, retuned);
}
