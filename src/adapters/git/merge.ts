import type { Merge } from "../../core/ports/repository.js";
import { GitError, git, gitStream, lines, orNull } from "./command.js";

export async function parentsOf(dir: string, commit: string): Promise<string[]> {
  return lines(await git(dir, ["log", "-1", "--format=%P", "--end-of-options", commit, "--"]), " ");
}

export async function firstParents(dir: string, commit: string, limit: number, paths: string[]): Promise<string[]> {
  const args = ["rev-list", "--first-parent", `--max-count=${limit}`, "--end-of-options", commit, "--", ...paths];
  return lines(await git(dir, args, { env: { GIT_LITERAL_PATHSPECS: "1" } }));
}

export function mergeBase(dir: string, one: string, other: string): Promise<string | null> {
  return git(dir, ["merge-base", "--end-of-options", one, other]).catch(orNull);
}

export async function merge(dir: string, ours: string, theirs: string): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--end-of-options", ours, theirs];
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of gitStream(dir, args)) chunks.push(chunk);
  } catch (error) {
    // A merge with conflicts ends in failure too, but only after it has printed its tree.
    if (!(error instanceof GitError) || chunks.length === 0) throw error;
  }
  const [tree = "", ...conflicts] = lines(Buffer.concat(chunks).toString(), "\0");
  return { tree, conflicts };
}
