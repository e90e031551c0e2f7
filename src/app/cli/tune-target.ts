import { existsSync } from "node:fs";
import { GitError, git, lines } from "../../adapters/git/command.js";
import { committedConfig } from "../../adapters/git/config-paths.js";
import { openSource } from "../../adapters/git/local-source.js";
import { pastForge } from "../../adapters/git/past-forge.js";
import { repositoryNamed, tokenArchive } from "../../adapters/github/token-forge.js";
import { ExplainedError } from "../../core/errors.js";
import { keptTests, type Task } from "../../jobs/tune/task.js";
import type { TuningSubject } from "../../jobs/tune/trial-runner.js";
import { guarded } from "../../jobs/worker/guard/guarded.js";
import { dataFolder } from "../data-folder.js";
import { secretsOf } from "../secrets.js";
import { readInstancesFile } from "./inputs.js";
import type { NamedRepository } from "./named-repository.js";

/** The name under which a target's values are kept. It asks nothing of GitHub. */
export async function nameOfTarget(target: string, env: NodeJS.ProcessEnv): Promise<string> {
  return existsSync(target) ? `local/${(await openSource(target)).name}` : repositoryNamed(target, env);
}

export async function openTarget(
  target: string,
  { tasks: file, report }: TuneOptions,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<NamedRepository & { subject: TuningSubject }> {
  if (file === undefined && !existsSync(target)) {
    const repository = repositoryNamed(target, env);
    const { archive, ...named } = await tokenArchive({ repository, env, dataDir: dataFolder(env), signal });
    return { ...named, subject: guarded(archive, { secrets: secretsOf(env) }) };
  }
  if (file === undefined)
    throw new ExplainedError(
      "A folder needs --tasks FILE: its past issues and their tests, as `fix-me eval` takes them.",
    );
  if (report) throw new ExplainedError("--report needs a repository on GitHub. For a folder the report is printed.");
  const { dir, head, name } = await openSource(target);
  const subject: TuningSubject = {
    tasks: await oldestFirst(dir, await readTasks(file)),
    readConfigFiles: () => committedConfig(dir, head),
    forgeAt: (commit, issue) => pastForge({ origin: { dir }, commit, issue, dataDir: dataFolder(env), signal }),
  };
  return { name: `local/${name}`, subject };
}

async function readTasks(file: string): Promise<Task[]> {
  return (await readInstancesFile(file)).map(({ id, commit, issue, hidden }) => {
    if (hidden) return { id, commit, issue, hidden: keptTests(hidden) };
    throw new ExplainedError(`${id} in ${file} has no hidden tests. Give it "test_patch" and "FAIL_TO_PASS".`);
  });
}

/** By the dates of their commits, and else as the file has them. */
async function oldestFirst(dir: string, tasks: Task[]): Promise<Task[]> {
  const input = tasks.map(({ commit }) => `${commit}\n`).join("");
  const listing = await git(dir, ["rev-list", "--no-walk", "--timestamp", "--stdin"], { input }).catch(
    (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new ExplainedError(`${dir} lacks a task's commit. Fetch it there, or correct "base_commit".`, error);
    },
  );
  const dates = new Map(lines(listing).map((line) => [line.slice(-40), Number.parseInt(line, 10)]));
  return tasks.toSorted((a, b) => (dates.get(a.commit) ?? 0) - (dates.get(b.commit) ?? 0));
}

export interface TuneOptions {
  tasks?: string;
  config?: string;
  dryRun?: boolean;
  report?: boolean;
  revert?: boolean;
  json?: boolean;
}
