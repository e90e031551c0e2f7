import { afterAll } from "vitest";
import { gitRepository } from "../../src/adapters/git/repository.js";
import type { Repository } from "../../src/core/ports/repository.js";
import { commitFiles, type Files, runGit, TemporaryFolders } from "./github/work-tree.js";

export interface TestRepository {
  /** A work tree. */
  dir: string;
  /** The commit that is checked out now. */
  readonly head: string;
  repository: Repository;
  /** Writes the files (null removes one), commits everything, and gives the commit. */
  commit(files: Files, message?: string): string;
  /** What git printed, trimmed. */
  git(...args: string[]): string;
}

const folders = new TemporaryFolders();
afterAll(() => folders.remove());

/** An empty folder, removed after the file's tests. */
export function makeFolder(): string {
  return folders.make();
}

export function makeRepository(files: Files, { branch = "main" }: { branch?: string } = {}): TestRepository {
  const dir = makeFolder();
  runGit(dir, "init", "--template=", `--initial-branch=${branch}`);
  commitFiles(dir, files, "Start");
  return {
    dir,
    get head() {
      return runGit(dir, "rev-parse", "HEAD");
    },
    repository: gitRepository(dir),
    commit: (changed, message = "Change") => commitFiles(dir, changed, message),
    git: (...args) => runGit(dir, ...args),
  };
}
