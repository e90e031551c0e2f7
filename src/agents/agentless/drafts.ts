import { type Edit, type EditRefusal, refuse } from "../../core/edit/apply.js";
import { applyEdits } from "../../core/edit/apply-all.js";
import type { Window } from "../../core/edit/windows.js";
import { isRegularFile } from "../../core/ports/repository.js";
import type { Patch } from "../../core/report.js";
import { openPatched, patchOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";
import { type Capture, capture } from "../prepare/capture.js";

/** A sample's edits, applied to the base on the host. Nothing has run yet. */
export interface Draft {
  kind: "drafted";
  tree: string;
  patch: Patch;
  paths: string[];
  /** Doubts about its syntax, for the model to read. */
  warnings: string[];
}

export async function draft(
  context: Pick<JudgingContext, "repository" | "base" | "syntax">,
  edits: Edit[],
  shown: Window[],
): Promise<Draft | EditRefusal> {
  const { repository, base, syntax } = context;
  const applied = await applyEdits(edits, (path) => repository.readFile(base, path), syntax, shown);
  if (applied.kind === "refused") return applied;

  const paths = [...applied.files.keys()];
  const entries = await repository.listFiles(base);
  // git would make room for such a file by deleting whatever is in its way.
  const taken = [...paths, ...entries.map(({ path }) => path)];
  const clash = paths.find(
    (path) =>
      taken.some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`)) ||
      entries.some((entry) => entry.path === path && !isRegularFile(entry)),
  );
  if (clash)
    return refuse(`${clash} cannot be written: a folder, a link or another file is in its way. Check the path.`);

  const tree = await repository.write(base, applied.files);
  return { kind: "drafted", tree, patch: await patchOf(context, tree), paths, warnings: applied.warnings };
}

/** The draft's patch, once the repository's own formatters have been over its files. */
export async function formatted(
  context: JudgingContext,
  { patch, paths }: Pick<Draft, "patch" | "paths">,
): Promise<Capture> {
  if (context.environment.format.length === 0) return { kind: "captured", patch, leftOut: [] };
  const sandbox = await openPatched(context, patch);
  try {
    return await capture(context, sandbox, { take: ({ path }) => paths.includes(path), evenIfIgnored: paths });
  } finally {
    await sandbox.close();
  }
}
