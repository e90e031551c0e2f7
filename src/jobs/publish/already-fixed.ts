import type { AlreadyFixed } from "../../core/journal/issue-shapes.js";
import { code } from "../../core/markdown/safe.js";

/** What was measured, in sentences. `base` is the commit on which the test passes. */
export function describeAlreadyFixed({ version, mendedBy }: AlreadyFixed, base: string): string {
  const measured = `A test for it fails on ${code(version)}, and passes on ${base.slice(0, 7)}.`;
  if (!mendedBy) return `${measured} The commit that mended it was not found.`;
  const { commit, subject, firstTag } = mendedBy;
  const mend = `It was mended by ${commit}${subject && ` (${code(subject, 100)})`}`;
  return `${measured} ${mend}${firstTag ? `, first tagged in ${code(firstTag)}` : ""}.`;
}
