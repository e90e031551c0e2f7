import { localForge } from "../../adapters/git/local-forge.js";
import { ExplainedError } from "../../core/errors.js";
import { dataFolder } from "../data-folder.js";
import { beforeRun } from "./before-run.js";
import { type FixRunOptions, type FixSubject, runHere } from "./fix-run.js";
import { readIssueFile } from "./inputs.js";

export interface FixOptions extends FixRunOptions {
  issue?: string;
  pr?: boolean;
  json?: boolean;
}

export async function fixCommand(target: string, options: FixOptions): Promise<void> {
  const { forge, ...named } = await beforeRun(() => forgeFor(target, options));
  const issue = await beforeRun(() => forge.readIssue());
  if (!issue)
    throw new ExplainedError(
      `${target} was not found. Check the address, and set GITHUB_TOKEN if the repository is private.`,
    );
  const { run, result } = await runHere({ ...named, forge, issue }, options);
  const { outcome, attempts, spend, pullRequest, evidence, challenge } = result;
  const cost = {
    usd: spend.usd,
    ...(spend.estimated && { estimated: true }),
    calls: spend.calls,
    input_tokens: spend.inputTokens,
    output_tokens: spend.outputTokens,
    cached_tokens: spend.cachedTokens,
  };
  const already_fixed = result.alreadyFixed && {
    version: result.alreadyFixed.version,
    mended_by: result.alreadyFixed.mendedBy?.commit ?? null,
  };
  console.log(
    options.json
      ? JSON.stringify({ outcome, attempts, cost, evidence, challenge, run, pull_request: pullRequest, already_fixed })
      : `${result.report}\n\n${result.cost}`,
  );
  process.exitCode = outcome === (options.reproduceOnly ? "reproduced" : "fixed") ? 0 : 1;
}

async function forgeFor(target: string, options: FixOptions): Promise<Omit<FixSubject, "issue">> {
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
  return localForge({ dir: target, issue: await readIssueFile(options.issue), dataDir });
}
