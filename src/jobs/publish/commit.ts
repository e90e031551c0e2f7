import type { Config } from "../../core/config/schema.js";
import { commitBody } from "../../core/conventions.js";
import type { Issue } from "../../core/issue.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { plain } from "../../core/markdown/safe.js";
import { HOLD_MARKER } from "../../core/ports/collaboration.js";
import type { Forge } from "../../core/ports/forge.js";

/** A trailer's name, such as `skip-checks:` or `Co-authored-by:`, and the start of any CI service's skip marker. */
const DIRECTIVE = /^\s*\w+(?:-\w+)+(?=\s*:)|\[(?=[^\]]*\bskip)|\*\*\*(?=NO_CI)/gim;

/** Whether workflows wait for a maintainer before they run on Fix-Me's commits for this issue. */
export async function holdsWorkflows(forge: Forge, { pull_request }: Config, issue: Issue): Promise<boolean> {
  if (pull_request.ci !== "auto") return pull_request.ci === "hold";
  if (issue.number === null) return false;
  return issue.author === null || !(await forge.mayWrite(issue.author));
}

/** `title` and `summary` are a model's words, which must direct neither GitHub nor any CI. */
export function commitMessage(parts: { title: string; summary: string; closes: number | null; held: boolean }): string {
  return paragraphs(
    paragraphs(plain(parts.title), commitBody(parts.summary)).replace(DIRECTIVE, "$&\u2060"),
    parts.closes !== null && `Fixes #${parts.closes}`,
    parts.held && HOLD_MARKER,
  );
}
