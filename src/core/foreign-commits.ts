import { ExplainedError } from "./errors.js";

/** The same refusal, whether the commits are seen before a run pays for anything or only as it pushes. */
export function foreignCommitsError(branch: string, subjects: string[]): ExplainedError {
  return new ExplainedError(
    `The branch ${branch} holds somebody else's commits, which Fix-Me will not overwrite. ` +
      "Merge that work, or rename or delete the branch, then try again.",
    { output: subjects.join("\n") },
  );
}
