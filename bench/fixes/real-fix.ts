import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { REMOVE_FOLDER } from "../../src/adapters/sandbox/host-folder.js";
import { isTestFile } from "../../src/ecosystems/test-files.js";
import { type BenchmarkOptions, readRows, subjectFolder } from "../benchmark.js";

interface Row {
  repo: string;
  commit: string;
  command: string;
  test_files?: string[];
  /** The tests lie inside `test_files`, which hold part of the fix too. */
  inline?: boolean;
}

/** A real bug-fix commit, split into what a perfect reporter and a perfect fixer would write. */
export interface RealFix extends Row {
  /** The commit as the clone has it. */
  head: string;
  /** A clone at the commit's parent. */
  dir: string;
  message: string;
  testFiles: string[];
  sourceFiles: string[];
  tests: Buffer;
  source: Buffer;
}

export function git(dir: string, ...args: string[]): Buffer {
  const identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"];
  // Fixed dates give the same commits, and so the same caches, each time.
  const env = { ...process.env, GIT_AUTHOR_DATE: "2026-01-01T00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00Z" };
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, maxBuffer: 2 ** 28 });
}

/** Gives `work` the folder that `--work` names, or else a temporary one. */
export async function inWorkFolder<Result>(
  { work: named }: BenchmarkOptions,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = named ? resolve(named) : mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  mkdirSync(folder, { recursive: true });
  try {
    return await work(folder);
  } finally {
    if (!named) execFileSync("bash", ["-c", REMOVE_FOLDER, "bash", folder]);
  }
}

/** The rows of fixes.jsonl that `--only` names, or else those of `usual`, or else all. */
export function realFixes(options: BenchmarkOptions, folder: string, usual?: string[]): RealFix[] {
  const names = options.only?.split(",") ?? usual;
  return readRows<Row>(options, "fixes.jsonl")
    .filter(({ repo }) => names?.some((name) => repo === name || repo.endsWith(`/${name}`)) ?? true)
    .map((row) => checkOut(row, subjectFolder(options, row.repo), join(folder, row.repo.replace("/", "+"))));
}

function checkOut(row: Row, subject: string, dir: string): RealFix {
  if (!existsSync(dir)) git(dirname(dir), "clone", "--quiet", "--shared", "--no-checkout", resolve(subject), dir);
  const commit = withoutAbsentFiles(dir, row.commit);
  git(dir, "checkout", "--quiet", "--force", "-B", "base", `${commit}^`);
  const diff = (...args: string[]): Buffer =>
    git(dir, "diff", "--binary", "--no-renames", `${commit}^`, commit, ...args);
  const paths = git(dir, "diff", "--name-only", "--no-renames", "-z", `${commit}^`, commit)
    .toString()
    .split("\0")
    .filter(Boolean);
  const testFiles = row.test_files ?? paths.filter(isTestFile);
  const sourceFiles = paths.filter((path) => row.inline || !testFiles.includes(path));
  const message = git(dir, "log", "-1", "--format=%B", commit).toString();
  return {
    ...row,
    head: commit,
    dir,
    message,
    testFiles,
    sourceFiles,
    tests: diff("--", ...testFiles),
    source: diff("--", ...sourceFiles),
  };
}

/** A copy of a repository may lack its largest files. The fix and its parent are then made anew without them, and with no history. */
function withoutAbsentFiles(dir: string, commit: string): string {
  const lines = (...args: string[]): string[] =>
    git(dir, ...args)
      .toString()
      .split(/[\n\0]/)
      .filter(Boolean);
  const absent = lines("rev-list", "--objects", "--missing=print", "--quiet", commit).map((line) => line.slice(1));
  if (absent.length === 0) return commit;
  const remade = (original: string, ...parent: string[]): string => {
    git(dir, "read-tree", original);
    const gone = lines("ls-files", "--stage", "-z").filter((line) => absent.some((id) => line.includes(id)));
    for (const line of gone) git(dir, "update-index", "--force-remove", "--", line.slice(line.indexOf("\t") + 1));
    const message = git(dir, "log", "-1", "--format=%B", original).toString();
    return lines("commit-tree", ...parent, "-m", message, ...lines("write-tree")).join();
  };
  return remade(commit, "-p", remade(`${commit}^`));
}

/** The same fix, in a second clone whose base has one more commit, with these files. */
export function withCommit(fix: RealFix, name: string, files: Record<string, string>): RealFix {
  const dir = `${fix.dir}.${name}`;
  rmSync(dir, { recursive: true, force: true });
  git(dirname(dir), "clone", "--quiet", "--shared", fix.dir, dir);
  commitFiles(dir, files);
  return { ...fix, dir };
}

export function commitFiles(dir: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  git(dir, "add", "--force", ...Object.keys(files));
  git(dir, "commit", "--quiet", "--message", "Add files for the benchmark");
}
