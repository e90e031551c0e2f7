import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Repository } from "../../core/ports/repository.js";
import { commitOf, GitError, git, lines } from "./command.js";
import { ensureMirror, folderName, HELD, SHARED } from "./mirror.js";
import { commonDir, copyObjects, shallowCommits, tagsUpTo } from "./packs.js";
import { gitRepository } from "./repository.js";
import { listFiles } from "./trees.js";

/** A repository on this machine, which is only ever read. */
export interface LocalSource {
  dir: string;
  gitDir: string;
  name: string;
  head: string;
}

export async function openSource(path: string): Promise<LocalSource> {
  const dir = resolve(path);
  if (!existsSync(dir) || !statSync(dir).isDirectory()) {
    throw new ExplainedError(`There is no folder ${path}. Give the path of a git repository, or an issue's URL.`);
  }
  const gitDir = await commonDir(dir).catch((error) => {
    throw error instanceof GitError
      ? new ExplainedError(`${path} is not a git repository. Run "git init" there and commit its files.`, error)
      : new ExplainedError("git did not start. Install git 2.38 or later.", { output: messageOf(error) });
  });
  const [up] = lines(await git(dir, ["rev-parse", "--show-cdup", "--git-dir"]));
  if (up?.endsWith("../")) {
    throw new ExplainedError(
      `${path} is not a git repository, but a folder inside ${resolve(dir, up)}. Give that path instead.`,
    );
  }
  const head = await commitOf(dir, "HEAD");
  if (!head) throw new ExplainedError(`${path} has no commit yet. Commit its files, then try again.`);
  if (head.length !== 40) {
    throw new ExplainedError(`${path} is a SHA-256 repository, which Fix-Me cannot read. Use a SHA-1 copy of it.`);
  }
  return { dir, gitDir, head, name: folderName(basename(gitDir.replace(/\/?\.git$/, "")), [gitDir]) };
}

/** A shallow or partial clone may later gain what it lacks now, so each such state has a mirror of its own. */
export async function mirrorOf({ gitDir, name }: LocalSource, dataDir: string): Promise<string> {
  const shallow = await shallowCommits(gitDir);
  const packs = await readdir(join(gitDir, "objects", "pack")).catch(() => []);
  const gaps = [...shallow, ...packs.filter((file) => file.endsWith(".promisor"))];
  return ensureMirror(dataDir, gaps.length > 0 ? folderName(name, gaps) : name, shallow);
}

/** Copies packs where a fetch would index every object again, and would make a partial clone go to the network. */
export async function copyCommit(
  { gitDir }: LocalSource,
  mirror: string,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const [tags, refs] = await Promise.all([
    tagsUpTo(gitDir, commit),
    git(mirror, ["for-each-ref", "--format=%(objectname) %(refname)"]).then(lines),
  ]);
  const known = new Set(refs);
  const missing = [{ id: commit, ref: `${HELD}/${commit}` }, ...tags].filter(
    ({ id, ref }) => !known.has(`${id} ${ref}`),
  );
  if (missing.length === 0) return;
  const revisions = [...missing.map(({ id }) => id), ...refs.map((line) => `^${line.slice(0, 40)}`)];
  await copyObjects({ source: gitDir, target: mirror }, revisions, signal);
  const input = missing.map(({ id, ref }) => `update ${ref} ${id}\n`).join("");
  await git(mirror, ["update-ref", "--stdin"], { input, config: SHARED });
}

/** A mirror that holds `commit` of one of the source's submodules. */
export async function localSubmodule(
  source: LocalSource,
  commit: string,
  dataDir: string,
  signal: AbortSignal,
): Promise<Repository | null> {
  const submodule = await findSubmodule(source.dir, commit);
  if (!submodule) return null;
  const mirror = await mirrorOf(submodule, dataDir);
  await copyCommit(submodule, mirror, commit, signal);
  return gitRepository(mirror);
}

/** The initialised submodule of a work tree, at any depth, that holds `commit`. */
async function findSubmodule(workTree: string, commit: string): Promise<LocalSource | null> {
  for (const { mode, path } of await listFiles(workTree, "HEAD")) {
    const dir = join(workTree, path);
    if (mode !== "160000" || !existsSync(join(dir, ".git")) || !(await commitOf(dir, "HEAD"))) continue;
    const found = (await commitOf(dir, commit)) ? await openSource(dir) : await findSubmodule(dir, commit);
    if (found) return found;
  }
  return null;
}
