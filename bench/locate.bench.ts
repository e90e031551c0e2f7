import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parsePatch } from "diff";
import { gitRepository } from "../src/adapters/git/repository.js";
import { fileCache } from "../src/adapters/store/file-cache.js";
import { type MeasuredFiles, measureFiles, rankBy, WEIGHTS } from "../src/locate/locate.js";
import { type Benchmark, readRows, subjectFolder } from "./benchmark.js";
import { plainBm25 } from "./locate/bm25.js";
import { fitWeights } from "./locate/fit.js";

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  problem_statement: string;
  patch?: string;
}

interface Result {
  instance: Instance;
  measured: MeasuredFiles;
  bm25: string[];
  treeBytes: number;
}

function issueOf({ problem_statement }: Instance): { title: string; body: string } {
  const [title = "", ...body] = problem_statement.trimStart().split(/\r?\n/);
  return { title, body: body.join("\n") };
}

async function* rank(instances: Instance[], gitDir: string, cacheFolder: string): AsyncIterable<Result> {
  const repository = gitRepository(gitDir);
  const cache = fileCache(cacheFolder);
  const baseline = plainBm25(repository);
  for (const instance of instances) {
    const commit = instance.base_commit;
    yield {
      instance,
      measured: await measureFiles({ repository, commit, issue: issueOf(instance), cache }),
      bm25: await baseline(commit, instance.problem_statement),
      treeBytes: (await repository.listFiles(commit)).reduce((sum, { bytes }) => sum + bytes, 0),
    };
  }
}

/** A file that the fix creates counts too, though no ranking can name it. */
function fixedFiles(patch: string): string[] {
  return parsePatch(patch).map(({ oldFileName, newFileName }) =>
    ((oldFileName === "/dev/null" ? newFileName : oldFileName) ?? "").replace(/^[ab]\//, ""),
  );
}

/** The share of issues with all of the fix's files in the top 1, 5 and 10; null when the data has no fixes. */
function shares(results: Result[], ranking: (result: Result) => string[]): Record<string, number | null> {
  const answered = results.flatMap((result) =>
    result.instance.patch ? [{ fixed: fixedFiles(result.instance.patch), ranked: ranking(result) }] : [],
  );
  const within = (top: number): number | null => {
    const found = answered.filter(({ fixed, ranked }) => fixed.every((path) => ranked.slice(0, top).includes(path)));
    return answered.length > 0 ? found.length / answered.length : null;
  };
  return { top1: within(1), top5: within(5), top10: within(10) };
}

function topTen(weights: Record<string, number>, { measured }: Result): string[] {
  return rankBy(weights, measured)
    .slice(0, 10)
    .map(({ path }) => path);
}

/** Null when none of these has an answer to learn from. */
function fittedOn(results: Result[]): Record<string, number> | null {
  const examples = results.flatMap(({ instance: { patch }, measured }) =>
    patch ? [{ measured, fixed: fixedFiles(patch) }] : [],
  );
  return examples.length > 0 ? fitWeights(examples) : null;
}

/** Each repository is ranked with weights fitted on the others. Where there are no others, the shipped weights stand in. */
function accuracy(results: Result[]): object {
  const repos = [...new Set(results.map(({ instance }) => instance.repo))];
  const weights = new Map(
    repos.map((repo) => [repo, fittedOn(results.filter(({ instance }) => instance.repo !== repo))]),
  );
  const figures = (some: Result[]): object => ({
    issues: some.length,
    ...shares(some, (result) => topTen(weights.get(result.instance.repo) ?? WEIGHTS, result)),
    shipped: shares(some, (result) => topTen(WEIGHTS, result)),
    bm25: shares(some, ({ bm25 }) => bm25),
  });
  return {
    ...figures(results),
    held_out: ![...weights.values()].includes(null),
    fitted_weights: fittedOn(results),
    repositories: Object.fromEntries(
      repos.map((repo) => [repo, figures(results.filter(({ instance }) => instance.repo === repo))]),
    ),
  };
}

/** Two new processes share a cache folder that starts empty. */
function speed(instance: Instance, gitDir: string, cacheFolder: string): object {
  const input = JSON.stringify({ gitDir, cacheFolder, commit: instance.base_commit, issue: issueOf(instance) });
  const script = [...process.execArgv, join(import.meta.dirname, "locate", "once.ts")];
  const once = (): object => JSON.parse(execFileSync(process.execPath, script, { input, encoding: "utf8" }));
  return { instance_id: instance.instance_id, cold: once(), warm: once() };
}

const benchmark: Benchmark = async (options, print) => {
  const instances = readRows<Instance>(options, "instances.jsonl");
  const gitDirs = new Map(instances.map(({ repo }) => [repo, subjectFolder(options, repo)]));
  const scratch = mkdtempSync(join(tmpdir(), "fix-me-locate-"));
  try {
    const results: Result[] = [];
    for (const [repo, gitDir] of gitDirs) {
      const own = instances.filter((instance) => instance.repo === repo);
      for await (const result of rank(own, gitDir, join(scratch, "repositories", repo))) {
        print({ instance_id: result.instance.instance_id, files: topTen(WEIGHTS, result) });
        results.push(result);
      }
    }
    const largest = results.toSorted((a, b) => b.treeBytes - a.treeBytes)[0]?.instance;
    return {
      ...accuracy(results),
      largest: largest && speed(largest, subjectFolder(options, largest.repo), join(scratch, "speed")),
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
};

export default benchmark;
