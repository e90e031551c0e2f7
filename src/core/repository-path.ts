import { posix } from "node:path";

/** The path as git would spell it; null when it leaves the repository, enters `.git` or names no file. */
export function repositoryPath(path: string): string | null {
  const normal = posix.normalize(path);
  const forbidden = normal.split(/[/\\]/).some((part) => /^(?:\.{0,2}|\.git[. ]*|git~1)$/i.test(part));
  return forbidden || normal.includes("\0") ? null : normal;
}
