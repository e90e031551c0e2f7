import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gitRepository } from "../src/adapters/git/repository.js";
import type { Repository } from "../src/core/ports/repository.js";
import { type BenchmarkOptions, readRows, subjectFolder } from "./benchmark.js";

export interface Base {
  repository: Repository;
  commit: string;
}

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
}

/** Gives `work` each instance's base in a temporary repository that borrows the subject's objects and never writes there. */
export async function withBases<T>(
  options: BenchmarkOptions,
  work: (baseOf: (instanceId: string) => Base) => Promise<T>,
): Promise<T> {
  const instances = new Map(readRows<Instance>(options, "instances.jsonl").map((row) => [row.instance_id, row]));
  const folder = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  const repositories = new Map<string, Repository>();
  try {
    return await work((instanceId) => {
      const instance = instances.get(instanceId);
      if (!instance) throw new Error(`instances.jsonl has no ${instanceId}. Add its row, with repo and base_commit.`);
      const repository = repositories.get(instance.repo) ?? borrow(subjectFolder(options, instance.repo), folder);
      repositories.set(instance.repo, repository);
      return { repository, commit: instance.base_commit };
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function borrow(subject: string, parent: string): Repository {
  const dir = mkdtempSync(join(parent, "subject-"));
  const objects = execFileSync("git", ["rev-parse", "--path-format=absolute", "--git-path", "objects"], {
    cwd: subject,
  });
  execFileSync("git", ["init", "--quiet", "--bare", dir]);
  writeFileSync(join(dir, "objects/info/alternates"), objects);
  return gitRepository(dir);
}
