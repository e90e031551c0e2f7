import { sqliteStore } from "../../adapters/store/sqlite.js";
import { parseConfigFile } from "../../core/config/file.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import type { RunResult } from "../../core/journal/result.js";
import type { Forge } from "../../core/ports/forge.js";
import { count, dollars } from "../../core/text.js";
import { variable } from "../../core/variables.js";
import { resolve } from "../../jobs/fix/fix.js";
import { resultIn } from "../../jobs/publish/announce.js";
import { reproduceIssue } from "../../jobs/reproduce/reproduce.js";
import type { RivalSource } from "../../jobs/rivals/rivals.js";
import type { IssueJob } from "../../jobs/run/job.js";
import { inputsOf } from "../../jobs/run/replay.js";
import { NO_MODEL, type Services } from "../../jobs/run/services.js";
import { settingsOf, UNTUNED } from "../../jobs/tune/values.js";
import { guardedForge } from "../../jobs/worker/guard/guarded.js";
import { Lease } from "../../jobs/worker/lease.js";
import { createServices, openStore } from "../wiring.js";
import { beforeRun } from "./before-run.js";
import { readConfigFile, readJournalFile } from "./inputs.js";
import { logTo } from "./log.js";
import { type NamedRepository, placeInStore, readTuned } from "./named-repository.js";
import { ensureOutFolder, writeOutputs } from "./outputs.js";
import { ProgressLine } from "./progress.js";
import { onStopSignal } from "./signals.js";

export interface FixSubject extends NamedRepository {
  forge: Forge;
  issue: Issue;
  /** Where to look for open pull requests that claim the issue. */
  rivals?: RivalSource;
}

export interface FixRunOptions {
  /** Stops at the failing test. */
  reproduceOnly?: boolean;
  /** Writes a fix without trying the open pull requests first. */
  anyway?: boolean;
  config?: string;
  out?: string;
  replay?: string;
}

interface Ended {
  run: string;
  result: RunResult;
}

/** One run in this process, with its progress and its last line on standard error. */
export async function runHere(subject: FixSubject, options: FixRunOptions): Promise<Ended> {
  const progress = new ProgressLine(process.stderr);
  const { run, result } = await fix(subject, options, progress).finally(() => progress.end());
  const { outcome, spend, pullRequest } = result;
  const where =
    pullRequest?.url ??
    options.out ??
    (result.patch && !options.replay ? `for the patch: fix-me export ${run} --out DIR` : undefined);
  console.error(
    [outcome, spend.usd === null ? "price unknown" : dollars(spend.usd), count(spend.calls, "model call"), where]
      .filter(Boolean)
      .join(" · "),
  );
  return { run, result };
}

function reproduce(services: Services, job: IssueJob): Promise<RunResult> {
  const say = (body: string): Promise<void> => job.forge.ensureComment({ key: "reproduction", body });
  return reproduceIssue(services, job, { verb: "reproduce", say });
}

async function fix(
  { forge, issue, rivals, ...named }: FixSubject,
  options: FixRunOptions,
  progress: ProgressLine,
): Promise<Ended> {
  const { env } = process;
  const files = options.config
    ? [await readConfigFile(options.config)]
    : await beforeRun(() => forge.readConfigFiles());
  const written = files.map(parseConfigFile);
  const settings = settingsOf(options.replay ? UNTUNED : await readTuned(env, named), written);
  const recording = options.replay ? await readJournalFile(options.replay) : undefined;
  const services = await createServices(env, logTo(progress), recording);
  const config = services.rules.bind(settings.config);
  if (!config.model && !services.defaultModel) throw new ExplainedError(NO_MODEL);
  if (options.out) await ensureOutFolder(options.out);

  // A replay spends nothing, so it stays out of the ledger that real runs share.
  const store = await (recording ? sqliteStore(":memory:") : openStore(env));
  const job = options.reproduceOnly ? "reproduce" : "fix";
  const run = await store.begin({
    kind: "command-line",
    job,
    ...(await placeInStore(store, named)),
    issue: issue.number,
  });
  const lease = new Lease(run);
  onStopSignal(() => {
    progress.line("Stopping and cleaning up…");
    lease.interrupt({ kind: "cancelled", reason: "it was interrupted at the command line" });
  });
  try {
    const past = inputsOf(recording ?? []);
    // Strangers' code never runs unasked outside a sandbox, and a replay looks only where its recording did.
    const mayLook =
      variable(env, "FIX_ME_SANDBOX") !== "none" && (!recording || past.some(({ kind }) => kind === "claimants"));
    const result = await (options.reproduceOnly ? reproduce : resolve)(services, {
      ...settings,
      config,
      lease,
      past,
      forge: guardedForge(forge, services),
      issue,
      ...(mayLook && !options.anyway && { rivals }),
      watch: progress,
    }).catch(async (error: unknown) => {
      // What was paid for is not lost because its comment could not be posted.
      const ended = resultIn(await store.events(run.id));
      if (!ended) throw error;
      progress.line(messageOf(error));
      return ended;
    });
    await run.finish(result.outcome);
    if (options.out)
      await writeOutputs(options.out, result, await store.events(run.id), await store.records.run(run.id));
    return { run: run.id, result };
  } finally {
    lease.end();
    await store.close();
  }
}
