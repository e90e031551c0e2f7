import { parseConfigFile } from "../../core/config/file.js";
import { ExplainedError } from "../../core/errors.js";
import type { Archive } from "../../core/ports/archive.js";
import type { HeldTuning } from "../../core/ports/tuning-store.js";
import { Interrupted } from "../../core/run.js";
import { oneLine } from "../../core/text.js";
import { readAllowedModels } from "../../jobs/tune/allowed-models.js";
import { whileHeld } from "../../jobs/tune/lease.js";
import { publishReport } from "../../jobs/tune/publish.js";
import { renderReport } from "../../jobs/tune/report.js";
import { type RetuneResult, retune } from "../../jobs/tune/retune.js";
import { openTrialRunner, type TrialRunner } from "../../jobs/tune/trial-runner.js";
import { asYamlLines, revert } from "../../jobs/tune/values.js";
import { readRules } from "../../jobs/worker/guard/rules.js";
import { createServices, openStore } from "../wiring.js";
import { readConfigFile } from "./inputs.js";
import { logTo } from "./log.js";
import { placeInStore } from "./named-repository.js";
import { onStopSignal } from "./signals.js";
import type { TuneOptions } from "./tune-target.js";
import { nameOfTarget, openTarget } from "./tune-target.js";

export async function tuneCommand(target: string, options: TuneOptions): Promise<void> {
  const { env } = process;
  if (options.revert) return revertCommand(await nameOfTarget(target, env), options, env);
  const stop = new AbortController();
  onStopSignal(() => stop.abort(new Interrupted({ kind: "handed-over" })));
  try {
    const retuned = await tuneNow(target, options, env, stop.signal);
    console.log(options.json ? JSON.stringify(retuned) : renderReport(retuned));
    if (retuned.failure) process.exitCode = 1;
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    console.error("Stopped. The finished trials are kept: run the same command again to go on.");
    process.exitCode = 1;
  }
}

async function revertCommand(repository: string, { json }: TuneOptions, env: NodeJS.ProcessEnv): Promise<void> {
  const store = await openStore(env);
  const { version, because, trialled, limits } = await store.repositories
    .keyNamed(repository)
    .then((key) => revert(store.tuning, key))
    .finally(() => store.close());
  const values = { ...trialled, ...limits };
  const lines = [`${repository} is at version ${version}. ${because}`, ...asYamlLines(values)];
  console.log(json ? JSON.stringify({ repository, version, values }) : lines.join("\n  "));
}

async function tuneNow(
  target: string,
  options: TuneOptions,
  env: NodeJS.ProcessEnv,
  stop: AbortSignal,
): Promise<RetuneResult> {
  const models = readAllowedModels(env);
  const { subject, ...named } = await openTarget(target, options, env, stop);
  const files = options.config ? [await readConfigFile(options.config)] : await subject.readConfigFiles();
  const written = files.map(parseConfigFile);
  const store = await openStore(env);
  const { repository } = await placeInStore(store, named);
  const held = await store.tuning.hold(repository);
  try {
    if (!held) throw new ExplainedError(`${named.name} is being tuned already. Try again when that has ended.`);
    return await whileHeld(held, stop, async (signal) => {
      const watch = {
        say: (line: string) => console.error(oneLine(line, 400)),
        pause: async () => signal.throwIfAborted(),
      };
      const openRunner = async (): Promise<TrialRunner> =>
        openTrialRunner({
          ...watch,
          services: await createServices(env, logTo({ line: console.error })),
          store,
          repository,
          subject,
          models,
          signal,
        });
      const dryRun = options.dryRun === true;
      const retuned = await retune({
        ...watch,
        store: store.tuning,
        rules: readRules(env),
        held,
        subject,
        written,
        openRunner,
        dryRun,
      });
      if (options.report && "ensureReport" in subject) watch.say(await reportOn(held, subject, retuned));
      return retuned;
    });
  } finally {
    await held?.release();
    await store.close();
  }
}

/** The tuning has been paid for, so its result is printed even when the issue cannot be written. */
async function reportOn(held: HeldTuning, archive: Archive, retuned: RetuneResult): Promise<string> {
  try {
    const number = await publishReport(held, archive, retuned);
    return number === null ? "There is nothing to report, so no issue was opened." : `The report is issue #${number}.`;
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    process.exitCode = 1;
    return error.message;
  }
}
