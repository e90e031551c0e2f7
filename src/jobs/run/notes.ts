import type { Rival } from "../../core/journal/issue-shapes.js";
import { code, prose } from "../../core/markdown/safe.js";
import { describeFailedRivals } from "../rivals/wording.js";

/** Something that the maintainer should know besides a run's outcome. */
export type Note =
  | { kind: "replayed" }
  | { kind: "provider-warning"; message: string }
  | { kind: "report-reused"; hasReproduction: boolean }
  /** The base branch lost the commit `from`, so the patch was moved onto `to`. */
  | { kind: "base-rewritten"; branch: string; from: string; to: string }
  /** Open pull requests claim the issue, and none of them passed. */
  | { kind: "rivals"; rivals: Rival[] }
  /** Safe Markdown about how the project was set up, which only a maintainer can act on. */
  | { kind: "set-up"; markdown: string }
  /** Safe Markdown, from a part that words its own findings, such as the search. */
  | { kind: "worded"; markdown: string };

export function worded(markdown: string): Note {
  return { kind: "worded", markdown };
}

export function renderNote(note: Note): string {
  switch (note.kind) {
    case "replayed":
      return "The model's replies were replayed from a recording. Git, the tests and the judge were real.";
    case "provider-warning":
      return prose(note.message, 600);
    case "report-reused": {
      const reused = "The issue is unchanged, so an earlier run's report was reused at no cost.";
      return note.hasReproduction ? `${reused} The reproduction was run again, and still fails.` : reused;
    }
    case "base-rewritten":
      return `${describeLostCommit(note.branch, note.from)}. Fix-Me moved the patch alone onto ${note.to.slice(0, 7)}, and judged it again there.`;
    case "rivals":
      return describeFailedRivals(note.rivals);
    case "set-up":
    case "worded":
      return note.markdown;
  }
}

export function describeLostCommit(branch: string, commit: string): string {
  return `${code(branch)} no longer has ${commit.slice(0, 7)}, the commit that the patch was written on`;
}
