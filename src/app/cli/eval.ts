import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Origin } from "../../adapters/git/past-forge.js";
import { hostOf } from "../../adapters/github/host.js";
import { replaceFile } from "../../adapters/store/replace-file.js";
import { parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { ExplainedError } from "../../core/errors.js";
import { some } from "../../core/text.js";
import { variable } from "../../core/variables.js";
import type { Instance } from "../../jobs/evaluate/instances.js";
import {
  formatPredictions,
  type InstanceState,
  renderSummary,
  type Summary,
  summarise,
} from "../../jobs/evaluate/summary.js";
import { NO_MODEL } from "../../jobs/run/services.js";
import { dataFolder } from "../data-folder.js";
import { createServices, openStore } from "../wiring.js";
import { InstanceFolder } from "./eval-folder.js";
import { type Evaluation, evaluateInstance } from "./eval-instance.js";
import { EvalProgress } from "./eval-progress.js";
import { readConfigFile, readInstancesFile } from "./inputs.js";
import { logTo } from "./log.js";
import { ensureOutFolder } from "./outputs.js";
import { onStopSignal } from "./signals.js";

export interface EvalOptions {
  out: string;
  repos?: string;
  config?: string;
  only?: string[];
  jobs: string;
  grade: boolean;
  json?: boolean;
}

interface Surroundings {
  env: NodeJS.ProcessEnv;
  stderr: NodeJS.WritableStream;
  signal: AbortSignal;
}

export async function evalCommand(file: string, options: EvalOptions): Promise<void> {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  const summary = await evaluateFile(file, options, { env: process.env, stderr: process.stderr, signal: stop.signal });
  console.log(options.json ? JSON.stringify(summary) : renderSummary(summary));
  process.exitCode = summary.unfinished > 0 || stop.signal.aborted ? 1 : 0;
}

export async function evaluateFile(file: string, options: EvalOptions, surroundings: Surroundings): Promise<Summary> {
  const { env, stderr, signal } = surroundings;
  const { out, grade } = options;
  if (!/^[1-9]\d{0,2}$/.test(options.jobs))
    throw new ExplainedError(`--jobs is "${options.jobs}". Give a whole number from 1 to 999.`);
  const instances = await readInstancesFile(file);
  const chosen = choose(instances, options.only, file);
  const settings = options.config ? parseConfigFile(await readConfigFile(options.config)) : null;
  const originOf = origins(options.repos, env);

  const states = new Map<string, InstanceState>();
  const look = async (id: string): Promise<unknown> => states.set(id, await new InstanceFolder(out, id).state());
  for (const { id } of instances) await look(id);
  const waiting = chosen.filter((instance) => !isDone(instance, states.get(instance.id), grade));
  const oneWriter = pLimit(1);
  const writePredictions = (): Promise<void> =>
    oneWriter(() => replaceFile(join(out, "predictions.jsonl"), formatPredictions([...states.values()])));

  const progress = new EvalProgress(stderr, chosen.length - waiting.length, chosen.length);
  const sayStopping = (): void => progress.line("Stopping and cleaning up…");
  signal.addEventListener("abort", sayStopping);
  try {
    const services = await createServices(env, logTo(progress));
    if (!resolveConfig(settings ?? {}).model && !services.defaultModel) throw new ExplainedError(NO_MODEL);
    await ensureOutFolder(out);
    await writePredictions();
    const store = await openStore(env);
    const evaluation: Evaluation = {
      services,
      store,
      dataDir: dataFolder(env),
      out,
      originOf,
      settings,
      grade,
      signal,
    };
    const evaluate = async (instance: Instance): Promise<void> => {
      if (signal.aborted) return;
      progress.started(instance.id);
      const result = await evaluateInstance(evaluation, instance);
      await look(instance.id);
      await writePredictions();
      if (result) progress.ended(instance.id, result);
    };
    const inTurn = pLimit(Number(options.jobs));
    await Promise.all(waiting.map((instance) => inTurn(evaluate, instance))).finally(() => store.close());
  } finally {
    signal.removeEventListener("abort", sayStopping);
    progress.end();
  }
  return summarise(chosen.flatMap(({ id }) => states.get(id) ?? []));
}

function choose(instances: Instance[], only: string[] | undefined, file: string): Instance[] {
  if (!only) return instances;
  const unknown = only.filter((wanted) => !instances.some(({ id }) => id === wanted));
  if (unknown.length > 0) throw new ExplainedError(`${file} has no instance ${some(unknown, 5)}. Correct --only.`);
  return instances.filter(({ id }) => only.includes(id));
}

function origins(repos: string | undefined, env: NodeJS.ProcessEnv): (repo: string) => Origin {
  if (repos === undefined) {
    const { web } = hostOf(env);
    return (repo) => ({ url: `${web.origin}/${repo}.git`, token: variable(env, "GITHUB_TOKEN") ?? null });
  }
  if (!existsSync(repos)) throw new ExplainedError(`There is no folder ${repos}. Correct --repos, or leave it out.`);
  return (repo) => ({ dir: join(repos, repo.replace("/", "+")) });
}

/** One that ran under --no-grade still wants its grade, which costs no model call. */
function isDone({ hidden }: Instance, state: InstanceState | undefined, grade: boolean): boolean {
  const result = state?.result;
  return !!result && "grade" in result && (result.grade !== null || !grade || hidden === null);
}
