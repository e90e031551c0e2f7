import picomatch from "picomatch";
import type { Config } from "../../core/config/schema.js";
import { codeList } from "../../core/markdown/safe.js";

/** Why Fix-Me may not change these files, or null when it may. */
export function protection({ pull_request }: Config, paths: string[]): string | null {
  // A folder's name alone protects what it holds, as it would in .gitignore.
  const globs = pull_request.protected_paths.flatMap((glob) => {
    const bare = glob.replace(/^\/+|\/+$/g, "");
    return bare ? [bare, `${bare}/**`] : "**";
  });
  const found = paths.filter((path) => picomatch.isMatch(path, globs, { dot: true }));
  if (found.length === 0) return null;
  const permission = found.some((path) => path.startsWith(".github/workflows/"))
    ? " Changing a workflow also takes the Workflows permission, which Fix-Me does not ask for."
    : "";
  return `Fix-Me may not change ${codeList(found, 6)}, because of \`pull_request.protected_paths\`.${permission}`;
}
