import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pastForge } from "../../src/adapters/git/past-forge.js";
import { resolveConfig } from "../../src/core/config/file.js";
import type { Issue } from "../../src/core/issue.js";
import { parseIssueFile } from "../../src/core/issue-file.js";
import type { Checkout, Forge } from "../../src/core/ports/forge.js";
import { isTestFile } from "../../src/ecosystems/test-files.js";
import { inTestbed } from "../../src/jobs/evaluate/testbed.js";
import type { TestbedServices } from "../../src/jobs/run/services.js";
import type { Testbed } from "../../src/judge/testbed.js";
import { type BenchmarkOptions, readRows, subjectFolder } from "../benchmark.js";

export const REPOSITORY = "sympy/sympy";
export const PYTEST = "python3 -m pytest";

/** The machine's own python3 must have pytest and mpmath. All else is the default. */
export const CONFIG = resolveConfig({ environment: { setup: [], test: PYTEST, checks: [], format: [] } });

export interface PublishedCandidate {
  instance_id: string;
  system: string;
  patch: string;
  resolved: boolean;
}

export interface PublishedTest {
  instance_id: string;
  run: string;
  path: string;
  content: string;
  valid: boolean;
}

interface Instance {
  instance_id: string;
  base_commit: string;
  problem_statement: string;
}

export interface Site {
  options: BenchmarkOptions;
  folder: string;
  services: TestbedServices;
}

export interface OpenIssue {
  testbed: Testbed;
  issue: Issue;
  forge: Forge;
  checkout: Checkout;
}

/** Gives `work` an issue's base, set up. Every call on one issue finds the same snapshot. */
export async function onIssue<Result>(
  site: Site,
  id: string,
  work: (open: OpenIssue) => Promise<Result>,
): Promise<Result> {
  const instance = readRows<Instance>(site.options, "instances.jsonl").find((row) => row.instance_id === id);
  if (!instance) throw new Error(`instances.jsonl has no ${id}.`);
  const { signal } = new AbortController();
  const issue = parseIssueFile(id, instance.problem_statement);
  const { dir, commit } = withoutHistory(site, instance.base_commit);
  const forge = await pastForge({ origin: { dir }, commit, issue, dataDir: join(site.folder, "data"), signal });
  const checkout = await forge.checkout(null, signal);
  return inTestbed(site.services, { repository: REPOSITORY, checkout, config: CONFIG, signal }, (testbed) =>
    work({ testbed, issue, forge, checkout }),
  );
}

/** The base's tree as a first commit, since copying sympy's history would take longer than all else. */
function withoutHistory({ options, folder }: Site, base: string): { dir: string; commit: string } {
  const dir = join(folder, "subject");
  const date = "2020-01-01T00:00:00Z";
  const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const git = (cwd: string, ...args: string[]): string =>
    execFileSync("git", args, { cwd, env, encoding: "utf8" }).trim();
  const isNew = !existsSync(dir);
  if (isNew) {
    git(folder, "init", "--quiet", "--bare", dir);
    const subject = subjectFolder(options, REPOSITORY);
    const objects = git(subject, "rev-parse", "--path-format=absolute", "--git-path", "objects");
    writeFileSync(join(dir, "objects/info/alternates"), objects);
  }
  const author = ["-c", "user.name=Fix-Me", "-c", "user.email=fix-me@localhost"];
  const commit = git(dir, ...author, "commit-tree", "--no-gpg-sign", "-m", "Start", `${base}^{tree}`);
  if (isNew) git(dir, "update-ref", "HEAD", commit);
  return { dir, commit };
}

/** The base with a candidate's changes to sources, less its own tests and scratch. Null if that changes nothing. */
export async function sourcesOf({ repository, base }: Testbed, { patch }: PublishedCandidate): Promise<string | null> {
  const applied = await repository.apply(base, Buffer.from(patch.endsWith("\n") ? patch : `${patch}\n`));
  if (applied.kind === "refused") return null;
  const changed = (await repository.changes(base, applied.tree)).map(({ path }) => path);
  const sources = changed.filter((path) => path.startsWith("sympy/") && !isTestFile(path));
  return sources.length > 0 ? repository.overlay(base, applied.tree, sources) : null;
}
