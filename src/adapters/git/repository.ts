import { digestOf, memoised } from "../../core/memo.js";
import type { PastCommit, Repository } from "../../core/ports/repository.js";
import { readBlobs } from "./blobs.js";
import { commitOf, git, gitBytes, orNull } from "./command.js";
import { exportCommit } from "./export.js";
import { firstParents, merge, mergeBase, parentsOf, pick } from "./merge.js";
import { tagNames } from "./tags.js";
import { apply, changes, listFiles, overlay, treeOf, write } from "./trees.js";

const DIFF = ["diff-tree", "-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", "--end-of-options"];

/** An object's id always means the same, unlike a name such as HEAD, so what is computed from ids can be remembered. */
function keyOf(ids: string[], ...rest: (string | Uint8Array)[]): string | null {
  return ids.every((id) => /^[0-9a-f]{40}$/.test(id)) ? digestOf(...ids, ...rest) : null;
}

/** Judging one patch asks about the same few trees many times. */
const KEPT = 8;

/** `gitDir` is a bare repository, a `.git` folder, or the top of a work tree. */
export function gitRepository(gitDir: string): Repository {
  const byIds = (...ids: string[]): string | null => keyOf(ids);
  return {
    treeOf: memoised(KEPT, byIds, (commit) => treeOf(gitDir, commit)),
    listFiles: memoised(2, byIds, (tree) => listFiles(gitDir, tree)),
    readFile: memoised(
      KEPT,
      (tree, path) => keyOf([tree], path),
      (tree, path) => readFile(gitDir, tree, path),
    ),
    readBlobs: (ids) => readBlobs(gitDir, ids),
    history: (commit, limit) => history(gitDir, commit, limit),
    exportCommit: (commit) => exportCommit(gitDir, commit),
    apply: memoised(
      KEPT,
      (tree, patch) => keyOf([tree], patch),
      (tree, patch) => apply(gitDir, tree, patch),
    ),
    overlay: memoised(
      KEPT,
      (tree, source, paths) => keyOf([tree, source], ...paths),
      (tree, source, paths) => overlay(gitDir, tree, source, paths),
    ),
    write: (tree, files) => write(gitDir, tree, files),
    changes: memoised(KEPT, byIds, (from, to) => changes(gitDir, from, to)),
    diff: memoised(KEPT, byIds, (from, to) => gitBytes(gitDir, [...DIFF, from, to])),
    firstParents: (commit, limit, paths) => firstParents(gitDir, commit, limit, paths),
    tagsUpTo: (commit, holding) => tagNames(gitDir, commit, holding),
    findCommit: (revision) => commitOf(gitDir, revision),
    parentsOf: (commit) => parentsOf(gitDir, commit),
    mergeBase: (one, other) => mergeBase(gitDir, one, other),
    merge: (ours, theirs) => merge(gitDir, ours, theirs),
    pick: (onto, change) => pick(gitDir, onto, change),
    commit: (options) => commit(gitDir, options),
  };
}

async function readFile(dir: string, tree: string, path: string): Promise<Uint8Array | null> {
  if (path.includes("\0")) return null;
  const content = await gitBytes(dir, ["cat-file", "blob", "--end-of-options", `${tree}:${path}`]).catch(orNull);
  // A missing tree is a fault, and must not pass for a missing file.
  if (content === null) await treeOf(dir, tree);
  return content;
}

async function history(dir: string, commit: string, limit: number): Promise<PastCommit[]> {
  const commits = ["--no-merges", "--date-order", `--max-count=${limit}`];
  const format = ["-z", "--name-only", "--no-renames", "--no-show-signature", "--format=%x00%H %s"];
  const log = await git(dir, ["log", ...commits, ...format, "--end-of-options", commit, "--"]);
  // No path is empty, so two NULs in a row begin a commit.
  const entries = `\0${log}`.slice(0, -1).split("\0\0").slice(1);
  return entries.map((entry) => {
    const [heading = "", ...paths] = entry.replace("\0\n", "\0").split("\0");
    return { id: heading.slice(0, 40), subject: heading.slice(41), paths };
  });
}

function commit(dir: string, { tree, parents, message, author }: Parameters<Repository["commit"]>[0]): Promise<string> {
  return git(dir, ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree], {
    config: { "user.name": author.name, "user.email": author.email },
    input: `${message.replaceAll("\0", "").trimEnd()}\n`,
  });
}
