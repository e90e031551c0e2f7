import type { Sandbox } from "../../core/ports/sandbox.js";
import { entries, printedBy } from "../../judge/work-tree.js";

const MARKER = ".git/fix-me.marker";
const MOST_LISTED = 20_000;

/** Notes the time, for `writtenFiles`. File times are coarse, so it returns only once the clock has moved on. */
export async function markTime(sandbox: Sandbox): Promise<void> {
  await printedBy(sandbox, `touch ${MARKER}; until [[ ${MARKER}.now -nt ${MARKER} ]]; do touch ${MARKER}.now; done`);
}

export interface Written {
  /** Tracked, new or ignored alike. */
  files: string[];
  /** Folders below the root that are git repositories, submodules included. */
  repositories: string[];
}

/** What was written since `markTime`. */
export async function writtenFiles(sandbox: Sandbox): Promise<Written> {
  const find = `find . -name .git -prune -print0 -o -name __pycache__ -prune -o ! -type d -newer ${MARKER} -print0`;
  const listed = await printedBy(sandbox, `${find} 2>/dev/null | head -z -n ${MOST_LISTED} || true`);
  const paths = entries(listed).map((path) => path.slice(2));
  return {
    files: paths.filter((path) => !/(^|\/)\.git$/.test(path)).sort(),
    repositories: paths.flatMap((path) => /^(.+)\/\.git$/.exec(path)?.[1] ?? []),
  };
}
