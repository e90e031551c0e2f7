import { ExplainedError } from "../core/errors.js";
import type { TreeEntry } from "../core/ports/repository.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { textOf } from "../core/text.js";

const LARGEST_PATCH = 8 * 1024 * 1024;

export interface Touched {
  path: string;
  isNew: boolean;
}

/** What a script prints, as bytes. In it, `$paths` names a file of the given paths. */
export async function printedBy(sandbox: Sandbox, script: string, paths: string[] = []): Promise<Uint8Array> {
  const [list, out] = [`${sandbox.tmp}/fix-me.paths`, `${sandbox.tmp}/fix-me.out`];
  if (paths.length > 0) await sandbox.writeFile(list, Buffer.from(paths.map((path) => `${path}\0`).join("")));
  const { exitCode, output } = await sandbox.run(`set -eo pipefail; { ${script}; } > ${shellWord(out)}`, {
    timeoutSeconds: 300,
    env: { paths: paths.length > 0 ? list : "/dev/null" },
  });
  if (exitCode !== 0) throw new ExplainedError(`git could not read the working tree: ${output}`);
  return (await sandbox.readFile(out, LARGEST_PATCH)) ?? new Uint8Array();
}

/** Runs git on an index of its own, reset to the base, so that what the model staged or committed makes no difference. */
export function withGit(sandbox: Sandbox, base: string, script: string, paths: string[] = []): Promise<Uint8Array> {
  const ownIndex = `export GIT_INDEX_FILE=${shellWord(`${sandbox.tmp}/fix-me.index`)}; cp -p .git/index "$GIT_INDEX_FILE" || true`;
  return printedBy(sandbox, `${ownIndex}; git read-tree --reset ${base}; ${script}`, paths);
}

export const entries = (bytes: Uint8Array): string[] => textOf(bytes).split("\0").filter(Boolean);

/** The files that differ from the base and that git does not ignore. */
export async function touchedFiles(sandbox: Sandbox, base: string): Promise<Touched[]> {
  const listed = entries(await withGit(sandbox, base, "git ls-files -z -t --modified --others --exclude-standard"));
  // A name that ends in a slash is a repository that something cloned or made there.
  return listed
    .filter((entry) => !entry.endsWith("/"))
    .map((entry) => ({ path: entry.slice(2), isNew: entry.startsWith("?") }));
}

/** Those of a tree's files that the work tree does not have as a checkout would, which may differ from the stored bytes. */
export async function unlikeCheckout(sandbox: Sandbox, files: Pick<TreeEntry, "path" | "id">[]): Promise<string[]> {
  const hash = "git hash-object --no-filters";
  const script = `while IFS= read -r -d '' id && IFS= read -r -d '' path; do
    now=$(${hash} -- "$path" 2>/dev/null) || true
    [ "$now" = "$id" ] || [ "$now" = "$(git cat-file --filters --path="$path" "$id" | ${hash} --stdin)" ] ||
      printf '%s\\0' "$path"
  done < "$paths"`;
  const pairs = files.flatMap(({ id, path }) => [id, path]);
  return files.length === 0 ? [] : entries(await printedBy(sandbox, script, pairs));
}
