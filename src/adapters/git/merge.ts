import type { CherryPick, Merge } from "../../core/ports/repository.js";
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

/** Before 2.40, git takes no merge base. So `onto`'s tree gets a commit whose parent is `from`, at a fixed date. */
export async function pick(dir: string, onto: string, { from, to }: { from: string; to: string }): Promise<CherryPick> {
  const ours = await git(dir, ["commit-tree", "--no-gpg-sign", "-p", from, "-m", "The branch", `${onto}^{tree}`], {
    config: { "user.name": "Fix-Me", "user.email": "fix-me@localhost" },
    env: { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" },
  });
  return { ...(await merge(dir, ours, to)), parents: [to, ours] };
}
