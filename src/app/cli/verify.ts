import { existsSync } from "node:fs";
import { delimiter, join, relative, resolve, sep } from "node:path";
import { committedConfig } from "../../adapters/git/config-paths.js";
import { localChange } from "../../adapters/git/local-change.js";
import { localForge } from "../../adapters/git/local-forge.js";
import { openSource } from "../../adapters/git/local-source.js";
import { type ConfigFile, parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { ExplainedError } from "../../core/errors.js";
import type { RunResult } from "../../core/journal/result.js";
import type { ChangeSource, ProposedChange } from "../../core/ports/change.js";
import type { Forge } from "../../core/ports/forge.js";
import { isCache, isInstalled } from "../../ecosystems/leftovers.js";
import type { RunServices, TestbedServices } from "../../jobs/run/services.js";
import { forkPointOf } from "../../jobs/verify/fork-point.js";
import { pullChange } from "../../jobs/verify/pull-change.js";
import { verify } from "../../jobs/verify/verify.js";
import { guardedForge } from "../../jobs/worker/guard/guarded.js";
import { withholdingPatches } from "../../jobs/worker/guard/withhold.js";
import { Lease } from "../../jobs/worker/lease.js";
import { dataFolder } from "../data-folder.js";
import { createJudgeServices, openStore } from "../wiring.js";
import { beforeRun } from "./before-run.js";
import { readConfigFile } from "./inputs.js";
import { logTo } from "./log.js";
import { type NamedRepository, placeInStore } from "./named-repository.js";
import { ensureOutFolder, writeOutputs } from "./outputs.js";
import { ProgressLine } from "./progress.js";
import { onStopSignal } from "./signals.js";
import { withoutSecrets } from "./without-secrets.js";

export interface VerifyOptions {
  base?: string;
  head?: string;
  config?: string;
  out?: string;
  json?: boolean;
}

/** A change that can be judged, and the settings of its base. */
export interface OpenedChange extends NamedRepository {
  forge: Forge;
  source: ChangeSource;
  settings: ConfigFile[];
}

const FREE = { usd: 0, calls: 0, input_tokens: 0, output_tokens: 0 };

export async function verifyCommand(target: string, options: VerifyOptions): Promise<void> {
  try {
    const { run, result, change } = await verifyTarget(target, options);
    const { outcome: ending, report, evidence } = result;
    const outcome = ending === "cancelled" ? "error" : ending;
    const head = change.name === null ? null : change.head;
    console.log(
      options.json ? JSON.stringify({ outcome, attempts: 0, cost: FREE, evidence, head, run, report }) : report,
    );
    console.error([outcome, options.out].filter(Boolean).join(" · "));
    process.exitCode = outcome === "proved" ? 0 : 1;
  } catch (error) {
    // A hook or an agent that reads the JSON is told the next step too.
    if (options.json && error instanceof ExplainedError)
      console.log(JSON.stringify({ outcome: "error", attempts: 0, cost: FREE, report: withoutSecrets(error.message) }));
    throw error;
  }
}

async function verifyTarget(
  target: string,
  options: VerifyOptions,
): Promise<{ run: string; result: RunResult; change: ProposedChange }> {
  const given = options.config ? [await readConfigFile(options.config)] : null;
  const isUrl = /^https?:\/\//i.test(target);
  if (isUrl && (options.base ?? options.head) !== undefined)
    throw new ExplainedError("--base and --head go with a folder. A pull request names its own, so leave them out.");
  const opened = isUrl ? await openPullRequest(target, process.env) : await openFolder(target, options, given);
  const change = await beforeRun(() => opened.source.fetch(new AbortController().signal));
  await forkPointOf(change);
  const source = { ...opened.source, fetch: async () => change };
  return { change, ...(await verifyHere({ ...opened, source, settings: given ?? opened.settings }, options)) };
}

/** `isShared`: others than the token's holder will see the result, perhaps the pull request's author. */
export async function openPullRequest(
  pullUrl: string,
  env: NodeJS.ProcessEnv,
  { head, isShared = false }: { head?: string; isShared?: boolean } = {},
): Promise<OpenedChange> {
  const { tokenPullRequest } = await import("../../adapters/github/token-forge.js");
  const { forge, pull, ...named } = await beforeRun(() => tokenPullRequest({ pullUrl, env, dataDir: dataFolder(env) }));
  const asHolder: Forge["checkout"] = (branch, signal) => forge.checkout(branch, signal);
  const source = pullChange(isShared ? forge : { ...forge, checkout: asHolder }, { ...pull, head: head ?? pull.head });
  return { ...named, forge, source, settings: await beforeRun(() => forge.readConfigFiles()) };
}

async function openFolder(dir: string, options: VerifyOptions, given: ConfigFile[] | null): Promise<OpenedChange> {
  const dataDir = dataFolder(process.env);
  const folder = await openSource(dir);
  // Fix-Me's own files may lie inside the work tree, and are no part of anybody's change.
  const own = [dataDir, options.out, options.config].flatMap((path) =>
    path ? relative(folder.dir, resolve(path)).replaceAll(sep, "/") : [],
  );
  const isLeftOut = (path: string): boolean =>
    isCache(path) || isInstalled(path) || own.some((each) => path === each || path.startsWith(`${each}/`));
  async function open(preferred: string | null): Promise<Pick<OpenedChange, "source" | "settings">> {
    const source = await localChange(folder, { ...options, dataDir, preferred, isLeftOut });
    const change = await source.fetch(new AbortController().signal);
    return {
      source: { ...source, fetch: async () => change },
      settings: given ?? (await committedConfig(folder.dir, change.target.commit)),
    };
  }
  const first = await open(baseBranchIn(given ?? []));
  // The main branch's settings may name another base. The change's own get no say in that.
  const named = given || options.base !== undefined ? null : baseBranchIn(first.settings);
  const opened = named === null ? first : await open(named);
  return { ...(await localForge({ dir, issue: null, dataDir })), ...opened };
}

function baseBranchIn(settings: ConfigFile[]): string | null {
  return resolveConfig(...settings.map(parseConfigFile)).base_branch;
}

/** One verification in this process, with its progress on standard error. */
export async function verifyHere(
  { forge, source, settings, ...named }: OpenedChange,
  { out }: Pick<VerifyOptions, "out">,
): Promise<{ run: string; result: RunResult }> {
  const { env } = process;
  const written = resolveConfig(...settings.map(parseConfigFile));
  if (out) await ensureOutFolder(out);
  const progress = new ProgressLine(process.stderr);
  try {
    const services = await servicesFor(env, progress, { isOwnCode: named.id === undefined });
    const store = await openStore(env);
    const run = await store.begin({
      kind: "command-line",
      job: "verify",
      ...(await placeInStore(store, named)),
      issue: null,
    });
    const lease = new Lease(run);
    onStopSignal(() => {
      progress.line("Stopping and cleaning up…");
      lease.interrupt({ kind: "cancelled", reason: "it was interrupted at the command line" });
    });
    try {
      const job = {
        config: services.rules.bind(written),
        lease,
        past: [],
        forge: guardedForge(forge, services),
        watch: progress,
      };
      // A key in an untracked file must reach neither a sandbox nor the journal.
      const fetch: ChangeSource["fetch"] = async (signal) => {
        const change = await source.fetch(signal);
        return { ...change, target: withholdingPatches(change.target, services.secrets) };
      };
      const result = await verify(services, job, { source: { ...source, fetch } });
      await run.finish(result.outcome);
      if (out) await writeOutputs(out, result, await store.events(run.id), await store.records.run(run.id));
      return { run: run.id, result };
    } finally {
      lease.end();
      await store.close();
    }
  } finally {
    progress.end();
  }
}

/** This is often a newcomer's first command, so a machine without Docker gets one step in place of a list. */
async function servicesFor(
  env: NodeJS.ProcessEnv,
  progress: ProgressLine,
  { isOwnCode }: { isOwnCode: boolean },
): Promise<RunServices & TestbedServices> {
  try {
    return await createJudgeServices(env, logTo(progress));
  } catch (cause) {
    const isAbsent = cause instanceof ExplainedError && cause.message.startsWith("Docker does not answer");
    if (!isAbsent || env.FIX_ME_SANDBOX) throw cause;
    const hasBubblewrap = (env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, "bwrap")));
    const step = hasBubblewrap
      ? "This machine has bubblewrap, so put FIX_ME_SANDBOX=bubblewrap before the command."
      : isOwnCode
        ? "If you trust this code, put FIX_ME_SANDBOX=none before the command: a copy of it is then tested with no sandbox."
        : "Install and start Docker, since a pull request's code should run only in a sandbox.";
    throw new ExplainedError(`Docker is not running, and the tests need somewhere to run. ${step}`, { cause });
  }
}
