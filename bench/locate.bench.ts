import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parsePatch } from "diff";
import { gitRepository } from "../src/adapters/git/repository.js";
import { fileCache } from "../src/adapters/store/file-cache.js";
import { locate } from "../src/locate/locate.js";
import { type Benchmark, readRows, subjectFolder } from "./benchmark.js";
import { plainBm25 } from "./locate/bm25.js";

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  problem_statement: string;
  patch?: string;
}

interface Result {
  instance: Instance;
  files: string[];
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
    const ranked = await locate({ repository, commit, issue: issueOf(instance), cache, limit: 10 });
    yield {
      instance,
      files: ranked.map(({ path }) => path),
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
function shares(results: Result[], ranking: "files" | "bm25"): Record<string, number | null> {
  const answered = results.flatMap(({ instance: { patch }, [ranking]: ranked }) =>
    patch ? [{ fixed: fixedFiles(patch), ranked }] : [],
  );
  const within = (top: number): number | null => {
    const found = answered.filter(({ fixed, ranked }) => fixed.every((path) => ranked.slice(0, top).includes(path)));
    return answered.length > 0 ? found.length / answered.length : null;
  };
  return { top1: within(1), top5: within(5), top10: within(10) };
}

function accuracy(results: Result[]): object {
  return { issues: results.length, ...shares(results, "files"), bm25: shares(results, "bm25") };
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
    const repositories: Record<string, object> = {};
    for (const [repo, gitDir] of gitDirs) {
      const own = instances.filter((instance) => instance.repo === repo);
      for await (const result of rank(own, gitDir, join(scratch, "repositories", repo))) {
        print({ instance_id: result.instance.instance_id, files: result.files });
        results.push(result);
      }
      repositories[repo] = accuracy(results.slice(-own.length));
    }
    const largest = results.toSorted((a, b) => b.treeBytes - a.treeBytes)[0]?.instance;
    return {
      ...accuracy(results),
      repositories,
      largest: largest && speed(largest, subjectFolder(options, largest.repo), join(scratch, "speed")),
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
};

export default benchmark;
