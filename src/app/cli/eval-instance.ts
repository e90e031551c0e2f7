import { type Origin, pastForge } from "../../adapters/git/past-forge.js";
import { type ConfigLayer, parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Store } from "../../core/ports/store.js";
import { continuedRun } from "../../jobs/evaluate/continued-run.js";
import type { Instance } from "../../jobs/evaluate/instances.js";
import type { InstanceResult } from "../../jobs/evaluate/summary.js";
import { runTrial } from "../../jobs/evaluate/trial.js";
import type { Services } from "../../jobs/run/services.js";
import { InstanceFolder } from "./eval-folder.js";

/** What the instances of one evaluation share. */
export interface Evaluation {
  services: Services;
  store: Store;
  dataDir: string;
  out: string;
  originOf(repo: string): Origin;
  /** Null takes each repository's own, at the instance's commit. */
  settings: ConfigLayer | null;
  grade: boolean;
  signal: AbortSignal;
}

/** Runs or resumes an instance and saves how it ended. Null when the evaluation was stopped first. */
export async function evaluateInstance(evaluation: Evaluation, instance: Instance): Promise<InstanceResult | null> {
  const folder = new InstanceFolder(evaluation.out, instance.id);
  const result = await runInstance(evaluation, instance, folder).catch((error: unknown): InstanceResult | null => {
    if (evaluation.signal.aborted) return null;
    if (!(error instanceof ExplainedError)) evaluation.services.log.error({ err: error }, `${instance.id} failed`);
    const output = error instanceof ExplainedError && error.output;
    return { outcome: "error", reason: [messageOf(error), output].filter(Boolean).join("\n") };
  });
  if (result) await folder.saveResult(result);
  return result;
}

async function runInstance(
  { services, store, dataDir, originOf, settings, grade, signal }: Evaluation,
  { repo, commit, issue, hidden }: Instance,
  folder: InstanceFolder,
): Promise<InstanceResult> {
  const forge = await pastForge({ origin: originOf(repo), commit, issue, dataDir, signal });
  const written = settings ? [settings] : (await forge.readConfigFiles()).map(parseConfigFile);
  const config = services.rules.bind(resolveConfig(...written));
  const past = await folder.reopen();
  const used = await folder.used();
  const run = continuedRun(await store.begin({ kind: "command-line", repository: repo, issue: null }), used, folder);

  const trial = await runTrial(services, { run, past, forge, config, issue, hidden: grade ? hidden : null, signal });
  if (trial.kind === "postponed") {
    const { key, limit } = trial.cap;
    return { outcome: "postponed", reason: `${repo} has reached \`${key}\` (${limit}). Raise it, or go on later.` };
  }
  await folder.saveOutputs(trial.result, { id: run.id, repository: repo });
  const { outcome, report, cause, patch } = trial.result;
  if (outcome === "error") return { outcome, reason: cause ?? report };
  const model = config.model ?? services.defaultModel ?? "";
  return { outcome, model, patch: Buffer.from(patch ?? "", "base64").toString(), grade: trial.grade };
}
