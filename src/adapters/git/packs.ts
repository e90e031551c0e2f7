import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { git, lines } from "./command.js";

export interface Tag {
  ref: string;
  id: string;
}

/** The folder that holds the objects and refs, which a linked work tree shares with its main one. */
export function commonDir(dir: string): Promise<string> {
  return git(dir, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
}

/** The commits whose parents a shallow repository lacks. */
export async function shallowCommits(gitDir: string): Promise<string[]> {
  const file = join(gitDir, "shallow");
  return existsSync(file) ? lines(await readFile(file, "utf8")) : [];
}

/** The tags of a commit and its ancestors, from which builds work out a version. */
export async function tagsUpTo(dir: string, commit: string): Promise<Tag[]> {
  const args = ["for-each-ref", `--merged=${commit}`, "--format=%(objectname) %(refname)", "refs/tags"];
  return lines(await git(dir, args)).map((line) => ({ id: line.slice(0, 40), ref: line.slice(41) }));
}

/**
 * Writes a pack and its index into the repository `target`, with what `revisions` reach in the repository `source`,
 * which is only read. Stored deltas are reused and no new ones sought, and the old files that a partial clone lacks
 * are left out.
 */
export async function copyObjects(
  { source, target }: { source: string; target: string },
  revisions: string[],
  signal?: AbortSignal,
): Promise<void> {
  const flags = ["--revs", "--quiet", "--non-empty", "--delta-base-offset", "--window=0", "--missing=allow-any"];
  await git(target, ["pack-objects", ...flags, join(target, "objects", "pack", "pack")], {
    env: { GIT_DIR: target, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(source, "objects")) },
    config: { "pack.compression": "1" },
    input: `${revisions.join("\n")}\n`,
    signal,
  });
}
