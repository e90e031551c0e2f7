import type { Environment } from "../../core/environment.js";
import { isMendable } from "../../core/errors.js";
import { type LeftOut, leftOutAs } from "../../core/left-out.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Patch } from "../../core/report.js";
import { patchOf } from "../../judge/trees.js";
import { entries, printedBy, type Touched, touchedFiles, withGit } from "../../judge/work-tree.js";
import type { JudgingContext } from "../loop/context.js";
import { format } from "./format.js";

const MOST_FILES = 500;
const LARGEST_NEW_FILE = 2 * 1024 * 1024;

export type CaptureContext = Pick<JudgingContext, "repository" | "base"> & { environment: Pick<Environment, "format"> };

export type Capture = { kind: "captured"; patch: Patch; leftOut: LeftOut[] } | { kind: "refused"; reason: string };

/** A path as the model wrote it, from the repository's root. */
export function fromRoot(sandbox: Sandbox, path: string): string {
  const relative = path.startsWith(`${sandbox.root}/`) ? path.slice(sandbox.root.length + 1) : path;
  return relative.replace(/^(?:\.\/)+/, "").replace(/(?<!\/)\/+$/, "");
}

/** Formats the chosen files as the repository does, and brings their changes out as a patch that the host has checked. */
export async function capture(
  context: CaptureContext,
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
    const findLarge = `while IFS= read -r -d '' path; do find "./$path" -size +${LARGEST_NEW_FILE}c -print0; done < "$paths"`;
    const tooLarge = entries(await printedBy(sandbox, findLarge, added)).map((path) => path.slice(2));
    const paths = chosen.map(({ path }) => path).filter((path) => !tooLarge.includes(path));
    await format(context, sandbox, paths, touched);

    const stage = 'git update-index --add --remove --replace -z --stdin < "$paths"';
    const diff = `git diff-index --cached --patch --binary --no-ext-diff --no-textconv --no-renames ${base}`;
    const applied = await repository.apply(base, await withGit(sandbox, base, `${stage}; ${diff}`, paths));
    return applied.kind === "refused"
      ? applied
      : { kind: "captured", patch: await patchOf(context, applied.tree), leftOut: leftOutAs("too-large", tooLarge) };
  } catch (error) {
    if (isMendable(error)) return { kind: "refused", reason: error.message };
    throw error;
  }
}
