import picomatch from "picomatch";
import type { Environment } from "../core/environment.js";
import { ExplainedError, isMendable } from "../core/errors.js";
import { isDropping } from "../core/leftovers.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Patch } from "../core/report.js";
import { shellWord } from "../core/shell.js";
import { textOf } from "../core/text.js";
import type { RunContext } from "./context.js";
import { patchOf } from "./trees.js";

const MOST_FILES = 500;
const LARGEST_NEW_FILE = 2 * 1024 * 1024;
const LARGEST_PATCH = 8 * 1024 * 1024;

type Origin = Pick<RunContext, "repository" | "base"> & { environment: Pick<Environment, "format"> };

interface Touched {
  path: string;
  isNew: boolean;
}

export type Capture = { kind: "captured"; patch: Patch; leftOut: string[] } | { kind: "refused"; reason: string };

/** What a script prints, as bytes. In it, `$paths` names a file of the given paths. */
async function printedBy(sandbox: Sandbox, script: string, paths: string[] = []): Promise<Uint8Array> {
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
function withGit(sandbox: Sandbox, base: string, script: string, paths: string[] = []): Promise<Uint8Array> {
  const ownIndex = `export GIT_INDEX_FILE=${shellWord(`${sandbox.tmp}/fix-me.index`)}; cp -p .git/index "$GIT_INDEX_FILE" || true`;
  return printedBy(sandbox, `${ownIndex}; git read-tree --reset ${base}; ${script}`, paths);
}

const entries = (bytes: Uint8Array): string[] => textOf(bytes).split("\0").filter(Boolean);

/** The files that differ from the base and that git does not ignore. */
export async function touchedFiles(sandbox: Sandbox, base: string): Promise<Touched[]> {
  const listed = entries(await withGit(sandbox, base, "git ls-files -z -t --modified --others --exclude-standard"));
  // A name that ends in a slash is a repository that something cloned or made there.
  return listed
    .filter((entry) => !entry.endsWith("/"))
    .map((entry) => ({ path: entry.slice(2), isNew: entry.startsWith("?") }));
}

/** A path as the model wrote it, from the repository's root. */
export function fromRoot(sandbox: Sandbox, path: string): string {
  return (path.startsWith(`${sandbox.root}/`) ? path.slice(sandbox.root.length + 1) : path).replace(
    /^(\.\/)+|\/+$/g,
    "",
  );
}

/** Formats the chosen files as the repository does, and brings their changes out as a patch that the host has checked. */
export async function capture(
  context: Origin,
  sandbox: Sandbox,
  choice: { take(file: Touched): boolean; evenIfIgnored: string[] },
): Promise<Capture> {
  const { base, repository } = context;
  try {
    const ignored = 'xargs -0 git --literal-pathspecs ls-files -z --others --ignored --exclude-standard -- < "$paths"';
    const touched = await touchedFiles(sandbox, base);
    const unseen = choice.evenIfIgnored.filter((path) => !touched.some((file) => file.path === path));
    const inside = unseen.filter((path) => path && !/^\/|(^|\/)\.\.(\/|$)/.test(path));
    const named = inside.length > 0 ? entries(await withGit(sandbox, base, ignored, inside)) : [];
    const chosen = [
      ...touched,
      ...named.filter((path) => inside.includes(path)).map((path) => ({ path, isNew: true })),
    ].filter(choice.take);
    if (chosen.length > MOST_FILES) {
      return {
        kind: "refused",
        reason: `It changes ${chosen.length} files, and the limit is ${MOST_FILES}. Remove generated files.`,
      };
    }

    const added = chosen.filter(({ isNew }) => isNew).map(({ path }) => path);
    const tooLarge = `while IFS= read -r -d '' path; do find "./$path" -size +${LARGEST_NEW_FILE}c -print0; done < "$paths"`;
    const leftOut = entries(await printedBy(sandbox, tooLarge, added)).map((path) => path.slice(2));
    const paths = chosen.map(({ path }) => path).filter((path) => !leftOut.includes(path));
    await format(context, sandbox, paths, touched);

    const stage = 'git update-index --add --remove --replace -z --stdin < "$paths"';
    const diff = `git diff-index --cached --patch --binary --no-ext-diff --no-textconv --no-renames ${base}`;
    const applied = await repository.apply(base, await withGit(sandbox, base, `${stage}; ${diff}`, paths));
    return applied.kind === "refused"
      ? applied
      : { kind: "captured", patch: await patchOf(context, applied.tree), leftOut };
  } catch (error) {
    if (isMendable(error)) return { kind: "refused", reason: error.message };
    throw error;
  }
}

/** All that an agent changed, less the new files that tests and tools leave behind. What it `meant` is always taken. */
export function captureWork(
  context: Origin,
  sandbox: Sandbox,
  { meant, leftovers }: { meant: string[]; leftovers: Set<string> },
): Promise<Capture> {
  const take = ({ path, isNew }: Touched): boolean =>
    meant.includes(path) || !(isNew && (leftovers.has(path) || isDropping(path)));
  return capture(context, sandbox, { take, evenIfIgnored: meant });
}

/** A formatter that fails is left to the checks. One that touches other files has them put back. */
async function format(
  { environment, base }: Origin,
  sandbox: Sandbox,
  paths: string[],
  before: Touched[],
): Promise<void> {
  const formatters = environment.format.filter(({ files }) =>
    paths.some((path) => picomatch.isMatch(path, files, { dot: true })),
  );
  if (formatters.length === 0) return;
  const present = entries(
    await printedBy(
      sandbox,
      `while IFS= read -r -d '' path; do [ ! -f "$path" ] || printf '%s\\0' "$path"; done < "$paths"`,
      paths,
    ),
  );
  for (const { command, files } of formatters) {
    const words = present
      .filter((path) => picomatch.isMatch(path, files, { dot: true }))
      .map((path) => shellWord(`./${path}`));
    if (words.length > 0)
      await sandbox.run(
        command.replaceAll("{files}", () => words.join(" ")),
        { timeoutSeconds: 120 },
      );
  }
  const known = new Set(before.map(({ path }) => path));
  const strays = (await touchedFiles(sandbox, base)).filter(({ path, isNew }) => !isNew && !known.has(path));
  if (strays.length === 0) return;
  await withGit(
    sandbox,
    base,
    'git checkout-index -f -z --stdin < "$paths"',
    strays.map(({ path }) => path),
  );
}
