import { code } from "../../core/markdown/safe.js";
import type { FileChange } from "../../core/ports/repository.js";
import type { Reproduction } from "../../core/report.js";
import type { Finding } from "../../core/verdict.js";
import { mayHoldInlineTests } from "../../judge/inline-tests/overlay.js";
import { projectsOf } from "../../judge/projects.js";
import type { Subject } from "../../judge/subject.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";
import { seemsToTrackOutput, withBuildOutput } from "./build-output.js";
import { withChangeset } from "./changeset.js";
import { emptiness, unsafeEntry } from "./objections.js";
import { protection } from "./protected.js";
import { unreadableFile } from "./unreadable.js";

/** What every candidate of a run is prepared with. */
export interface Preparation {
  reproduction: Reproduction | null;
  /** One line on the issue, for a changeset; null adds none. */
  title: string | null;
  /** The tree that the agent began with. What it holds already is tested, but never objected to or left out. */
  start: string;
}

export type Prepared =
  | {
      kind: "ready";
      subject: Subject;
      /** Null when no build was run. Otherwise, the files that a build changes whatever the patch. */
      drift: string[] | null;
      /** Files in which the build's output took the place of something else. */
      replaced: string[];
    }
  /** `kept` is there when a person may want to apply the patch all the same. */
  | { kind: "rejected"; finding: Finding; kept?: Pick<Subject, "patch" | "tree" | "changes"> };

/**
 * Turns a tree that has lost its scratch, and holds the reproduction, into the one that will be pushed: with lockfiles,
 * tracked build output and a changeset. `mustBuild` is for a build that has been seen to write tracked files.
 */
export async function prepare(
  context: JudgingContext,
  { reproduction, title, start }: Preparation,
  proposed: string,
  mustBuild = false,
): Promise<Prepared> {
  const { repository, base, issue } = context;
  const frozen = reproduction?.files ?? [];
  // A source that holds the reproduction may hold the fix too.
  const sinceFrozen = reproduction ? await repository.changes(await treeOf(context, reproduction.patch), proposed) : [];
  const mended = sinceFrozen.map(({ path }) => path).filter(mayHoldInlineTests);
  const between = async (from: string, to: string): Promise<FileChange[]> =>
    (await repository.changes(from, to)).filter(({ path }) => !frozen.includes(path) || mended.includes(path));
  const isEmpty = async (tree: string): Promise<Finding | null> =>
    emptiness(context, tree, await between(base, tree), reproduction !== null);

  const own = await between(start, proposed);
  const objection =
    (await isEmpty(proposed)) ??
    (await unsafeEntry(context, proposed, own)) ??
    (await unreadableFile({ ...context, base: start }, proposed, own));
  if (objection) return { kind: "rejected", finding: objection };

  const resolved = await projectsOf(context, proposed, frozen);
  if (resolved.kind === "failed") {
    const { command, output } = resolved.step;
    return {
      kind: "rejected",
      finding: { text: `Its dependencies could not be installed with ${code(command)}.`, output },
    };
  }
  const { projects } = resolved;
  const builds =
    projects.some(({ after }) => after.build.length > 0) && (mustBuild || (await seemsToTrackOutput(context)));
  const built = builds ? await withBuildOutput(context, resolved.tree, projects, frozen) : null;
  // The build undoes an edit to its output, which may have been all that the patch held.
  const undone = built && (await isEmpty(built.tree));
  if (undone) {
    const text = "The patch changes only files that the build writes, and the build undoes it. Change their sources.";
    return { kind: "rejected", finding: { text } };
  }

  const file = `fix-me-${issue.number ?? base.slice(0, 7)}`;
  const complete = built?.tree ?? resolved.tree;
  const tree = title === null ? complete : await withChangeset(context, complete, { file, title });
  const whole = { tree, patch: await patchOf(context, tree), changes: await repository.changes(base, tree) };
  // Only now is all of the patch known.
  const touched = (await repository.changes(start, tree)).map(({ path }) => path);
  const forbidden = protection(context.config, touched);
  if (forbidden) return { kind: "rejected", finding: { text: forbidden }, kept: whole };
  const drift = built?.drift ?? null;
  const replaced = (await between(resolved.tree, complete))
    .map(({ path }) => path)
    .filter((path) => !drift?.includes(path));
  return { kind: "ready", subject: { ...whole, reproduction, projects }, drift, replaced };
}
