import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parsePatch } from "diff";
import { fileCache } from "../src/adapters/store/file-cache.js";
import type { Cache } from "../src/core/ports/cache.js";
import { affectedTests } from "../src/judge/affected/affected.js";
import { rankByNames } from "./affected/by-names.js";
import { speed } from "./affected/speed.js";
import { type Benchmark, readRows, subjectFolder } from "./benchmark.js";
import { type Base, withBases } from "./borrowed.js";

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  patch?: string;
  test_patch?: string;
}

interface Result {
  instance: Instance;
  ranked: string[];
  baseline: string[];
  /** The base's test files that the fix's author changed. */
  wanted: string[];
  total: number;
  bytes: Map<string, number>;
}

const FIRST = 12;

/** Null when the patch does not apply. Neither ranking sees `test_patch`. */
async function rank(instance: Instance, { repository, commit }: Base, cache: Cache): Promise<Result | null> {
  const applied = await repository.apply(commit, Buffer.from(instance.patch ?? ""));
  if (applied.kind === "refused") return null;
  const { signal } = new AbortController();
  const subject = { repository, base: commit, cache, signal };
  const { files, all } = await affectedTests(subject, applied.tree);
  const changed = (await repository.changes(commit, applied.tree)).map(({ path }) => path);
  const bytes = new Map((await repository.listFiles(commit)).map((file) => [file.path, file.bytes]));
  const edited = parsePatch(instance.test_patch ?? "").map(({ oldFileName }) => oldFileName?.replace(/^a\//, ""));
  return {
    instance,
    ranked: files.map(({ path }) => path),
    baseline: await rankByNames(repository, commit, changed),
    wanted: all.filter((path) => edited.includes(path) && bytes.has(path)),
    total: all.length,
    bytes,
  };
}

/** The start of the ranking that is no larger than the baseline's twelve files. The data has no test times. */
function ofEqualSize({ ranked, baseline, bytes }: Result): string[] {
  let left = baseline.slice(0, FIRST).reduce((sum, path) => sum + (bytes.get(path) ?? 0), 0);
  return ranked.filter((path) => {
    left -= bytes.get(path) ?? 0;
    return left >= 0;
  });
}

function shares(results: Result[]): object {
  const scored = results.filter(({ wanted }) => wanted.length > 0);
  const share = (chosen: (result: Result) => string[]): number | null => {
    const found = scored.filter((result) => result.wanted.every((path) => chosen(result).includes(path)));
    return scored.length > 0 ? found.length / scored.length : null;
  };
  return {
    patches: scored.length,
    recall: share(({ ranked }) => ranked.slice(0, FIRST)),
    baseline_recall: share(({ baseline }) => baseline.slice(0, FIRST)),
    recall_at_equal_size: share(ofEqualSize),
    listed: share(({ ranked }) => ranked),
    ruled_out: results.reduce((sum, { ranked, total }) => sum + 1 - ranked.length / (total || 1), 0) / results.length,
  };
}

const benchmark: Benchmark = async (options, print) => {
  const instances = readRows<Instance>(options, "instances.jsonl").filter(({ patch }) => patch);
  if (instances.length === 0) throw new Error("This benchmark ranks tests for patches, and no instance has a `patch`.");
  const scratch = mkdtempSync(join(tmpdir(), "fix-me-affected-"));
  try {
    const results: Result[] = [];
    await withBases(options, async (baseOf) => {
      for (const instance of instances) {
        const { instance_id, repo } = instance;
        const result = await rank(instance, baseOf(instance_id), fileCache(join(scratch, "repositories", repo)));
        if (!result) {
          print({ instance_id, error: "The patch does not apply." });
          continue;
        }
        const { ranked, wanted, total } = result;
        const ranks = Object.fromEntries(wanted.map((path) => [path, ranked.indexOf(path) + 1 || null]));
        print({ instance_id, files: ranked.slice(0, FIRST), affected: ranked.length, total, ranks });
        results.push(result);
      }
    });
    const sizeOf = ({ bytes }: Result): number => [...bytes.values()].reduce((sum, each) => sum + each, 0);
    const largest = results.toSorted((a, b) => b.total - a.total || sizeOf(b) - sizeOf(a))[0]?.instance;
    const ofRepository = (repo: string): object => shares(results.filter(({ instance }) => instance.repo === repo));
    return {
      ...shares(results),
      not_applied: instances.length - results.length,
      repositories: Object.fromEntries(
        [...new Set(instances.map(({ repo }) => repo))].map((repo) => [repo, ofRepository(repo)]),
      ),
      largest: largest && {
        instance_id: largest.instance_id,
        ...speed(largest, subjectFolder(options, largest.repo), scratch),
      },
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
};

export default benchmark;
