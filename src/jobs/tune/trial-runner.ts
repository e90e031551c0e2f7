import type { Config } from "../../core/config/schema.js";
import { ExplainedError, Outage, rethrowOutage } from "../../core/errors.js";
import { jsonKey } from "../../core/hash.js";
import { spendOf } from "../../core/ledger.js";
import type { Archive, Past } from "../../core/ports/archive.js";
import type { Store } from "../../core/ports/store.js";
import type { Measure } from "../../search/tuning/problem.js";
import type { AllowedModel } from "../../search/tuning/space.js";
import { runTrial } from "../evaluate/trial.js";
import { checkTasks, type MiningOptions, mineArchive } from "./mining.js";
import { hiddenTests, type Task, type Tasks } from "./task.js";

/** A repository on a code host, whose closed issues are mined; or a clone with a file of tasks, oldest first. */
export type TuningSubject = Archive | (Past & { tasks: Task[] });

export type TrialOutcome =
  | ({ kind: "measured" } & Measure)
  /** `refused`: the provider turned a request down for good, as it does a temperature that the model cannot take. */
  | { kind: "fault"; usd: number; message: string; refused: boolean }
  | { kind: "out-of-money" };

/** All of paid tuning that needs a sandbox or a model. */
export interface TrialRunner {
  /** The operator's `LLM_MODEL` and `FIX_ME_TUNING_MODELS`. */
  defaultModel: string | null;
  models: AllowedModel[];
  isPriced(model: string): boolean;
  /** Identifies where the tasks come from, so that a plan for other tasks is not resumed. */
  source: string;
  findTasks(config: Config, wanted: number): Promise<Tasks>;
  attempt(task: Task, config: Config): Promise<TrialOutcome>;
}

export interface TrialRunnerOptions
  extends Pick<MiningOptions, "services" | "repository" | "signal" | "say" | "pause"> {
  store: Store;
  subject: TuningSubject;
  models: AllowedModel[];
}

export function openTrialRunner(options: TrialRunnerOptions): TrialRunner {
  const { services, subject, models } = options;
  return {
    defaultModel: services.defaultModel,
    models,
    isPriced: (model) => services.model.worstPrice(model, 1, 1) !== null,
    source: jsonKey(["tasks" in subject && subject.tasks]),
    attempt: (task, config) => attempt(options, task, config),
    async findTasks(config, wanted) {
      const mining = { ...options, config };
      return "tasks" in subject
        ? checkTasks(mining, subject, subject.tasks, wanted)
        : mineArchive(mining, subject, wanted);
    },
  };
}

async function attempt(
  { services, store, repository, subject, signal }: TrialRunnerOptions,
  { commit, issue, hidden }: Task,
  settings: Config,
): Promise<TrialOutcome> {
  const forge = await subject.forgeAt(commit, issue);
  const { usd_per_month } = settings.tuning;
  const config = { ...settings, budget: { ...settings.budget, usd_per_day: usd_per_month, usd_per_month } };
  const run = await store.tuning.beginTrial(repository);
  const trial = await runTrial(services, {
    run,
    past: [],
    forge,
    config,
    issue,
    hidden: hiddenTests(hidden),
    signal,
  }).catch((error: unknown) => {
    // A model that refuses the settings on trial counts against those settings. Any other outage does not.
    if (error instanceof Outage && error.of === "repository") return { kind: "refused" as const, outage: error };
    rethrowOutage(error);
    if (error instanceof ExplainedError) return { kind: "broke" as const, message: error.message };
    throw error;
  });
  signal.throwIfAborted();
  if (trial.kind === "postponed") return { kind: "out-of-money" };

  const usd = spendOf((await run.statement()).entries).usd ?? 0;
  if (trial.kind === "broke") return { kind: "fault", usd, message: trial.message, refused: false };
  const events = await store.events(run.id);
  const last = events.findLast(({ kind }) => kind === "fault" || kind === "model");
  const failure = last?.kind === "fault" ? last.data : null;
  if (trial.kind === "refused") {
    if (!failure?.ofRepository || failure.cause === "transient") throw trial.outage;
    return { kind: "fault", usd, message: failure.message, refused: true };
  }
  const { result, grade } = trial;
  if (grade?.kind === "ungradable") return { kind: "fault", usd, message: grade.reason, refused: false };
  if (grade)
    return { kind: "measured", resolved: grade.kind === "resolved", usd, seconds: (events.at(-1)?.ms ?? 0) / 1000 };

  const message = failure?.message ?? result.cause ?? `It ended as ${result.outcome}.`;
  return { kind: "fault", usd, message, refused: failure !== null && failure.cause !== "transient" };
}
