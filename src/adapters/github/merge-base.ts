import { git, lines, orNull } from "../git/command.js";

export interface OwnCommit {
  authoredDate: string;
  message: string;
}

/**
 * The branch just before a pull request landed as `merge`; null when `tip` does not descend from it. A merge or a
 * squash adds one new commit. A rebase adds copies of the pull request's own, which keep their dates and messages.
 */
export async function baseOf(mirror: string, tip: string, merge: string, own: OwnCommit[]): Promise<string | null> {
  if ((await git(mirror, ["merge-base", "--is-ancestor", merge, tip]).catch(orNull)) === null) return null;
  const log = await git(mirror, ["log", "--first-parent", `-${own.length + 2}`, "-z", "--format=%H %at %B", merge]);
  const commits = log.split("\0").map((entry) => ({ id: entry.slice(0, 40), mark: lines(entry.slice(41))[0]?.trim() }));
  const marks = new Set(
    own.map(({ authoredDate, message }) => `${Date.parse(authoredDate) / 1000} ${lines(message)[0]}`.trim()),
  );
  const copies = commits.findIndex(({ mark }) => !marks.delete(mark ?? ""));
  return commits[Math.max(1, copies)]?.id || null;
}
