import { localForge } from "../../adapters/git/local-forge.js";
import { sqliteStore } from "../../adapters/store/sqlite.js";
import { parseConfigFile } from "../../core/config/file.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Forge } from "../../core/ports/forge.js";
import { count, dollars } from "../../core/text.js";
import { Lease } from "../../jobs/lease.js";
import { type RunResult, resultIn } from "../../jobs/publish/announce.js";
import { resolve } from "../../jobs/resolve.js";
import { NO_MODEL } from "../../jobs/services.js";
import { settingsOf, UNTUNED } from "../../jobs/tune/tuned.js";
import { dataFolder } from "../data-folder.js";
import { readTuned } from "../tuned.js";
import { createServices, openStore } from "../wiring.js";
import { readConfigFile, readIssueFile, readJournalFile } from "./inputs.js";
import { logTo } from "./log.js";
import { ensureOutFolder, writeOutputs } from "./outputs.js";
import { Progress } from "./progress.js";
import { onStopSignal } from "./signals.js";

export interface FixOptions {
  issue?: string;
  config?: string;
  out?: string;
  pr?: boolean;
  replay?: string;
  json?: boolean;
}

export async function fixCommand(target: string, options: FixOptions): Promise<void> {
  const progress = new Progress(process.stderr);
  const { run, result } = await fix(target, options, progress).finally(() => progress.end());
  const { outcome, attempts, spend, pullRequest } = result;
  const where =
    pullRequest?.url ??
    options.out ??
    (result.patch && !options.replay ? `for the patch: fix-me export ${run} --out DIR` : undefined);
  console.error(
    [outcome, spend.usd === null ? "price unknown" : dollars(spend.usd), count(spend.calls, "model call"), where]
      .filter(Boolean)
      .join(" · "),
  );

  const cost = {
    usd: spend.usd,
    calls: spend.calls,
    input_tokens: spend.inputTokens,
    output_tokens: spend.outputTokens,
    cached_tokens: spend.cachedTokens,
  };
  console.log(
    options.json
      ? JSON.stringify({ outcome, attempts, cost, run, pull_request: pullRequest })
      : `${result.report}\n\n${result.cost}`,
  );
  process.exitCode = outcome === "fixed" ? 0 : 1;
}

async function fix(
  target: string,
  options: FixOptions,
  progress: Progress,
): Promise<{ run: string; result: RunResult }> {
  const { env } = process;
  const { forge, name } = await forgeFor(target, options);
  const issue = await forge.readIssue();
  if (!issue)
    throw new ExplainedError(
      `${target} was not found. Check the address, and set GITHUB_TOKEN if the repository is private.`,
    );
  const files = options.config ? [await readConfigFile(options.config)] : await forge.readConfigFiles();
  const written = files.map(parseConfigFile);
  const { config, tuned } = settingsOf(options.replay ? UNTUNED : await readTuned(env, name), written);
  const recording = options.replay ? await readJournalFile(options.replay) : undefined;
  const services = await createServices(env, logTo(progress), recording);
  if (!config.model && !services.defaultModel) throw new ExplainedError(NO_MODEL);
  if (options.out) await ensureOutFolder(options.out);

  // A replay spends nothing, so it stays out of the ledger that real runs share.
  const store = await (recording ? sqliteStore(":memory:") : openStore(env));
  const run = await store.begin({ kind: "command-line", repository: name, issue: issue.number });
  const lease = new Lease(run);
  onStopSignal(() => {
    progress.line("Stopping and cleaning up…");
    lease.interrupt({ kind: "cancelled", reason: "it was interrupted at the command line" });
  });
  try {
    const result = await resolve(services, { lease, past: [], forge, config, tuned, issue, watch: progress }).catch(
      async (error: unknown) => {
        // What was paid for is not lost because its comment could not be posted.
        const ended = resultIn(await store.events(run.id));
        if (!ended) throw error;
        progress.line(messageOf(error));
        return ended;
      },
    );
    await run.finish(result.outcome);
    if (options.out) await writeOutputs(options.out, result, await store.events(run.id));
    return { run: run.id, result };
  } finally {
    lease.end();
    await store.close();
  }
}

async function forgeFor(target: string, options: FixOptions): Promise<{ forge: Forge; name: string }> {
  const dataDir = dataFolder(process.env);
  if (/^https?:\/\//i.test(target)) {
    if (options.issue)
      throw new ExplainedError(
        "--issue goes with a folder. With a URL the issue is read from GitHub, so leave it out.",
      );
    const { tokenForge } = await import("../../adapters/github/token-forge.js");
    return tokenForge({ issueUrl: target, env: process.env, dataDir, publish: options.pr === true });
  }
  if (options.pr)
    throw new ExplainedError("--pr needs an issue's URL. For a folder, pass --out DIR and apply DIR/patch.diff.");
  if (!options.issue)
    throw new ExplainedError("A folder needs --issue FILE: Markdown whose first line is the issue's title.");
  return localForge({ dir: target, issue: await readIssueFile(options.issue), configFile: null, dataDir });
}
