import type { FileChange } from "../core/ports/repository.js";
import type { Patch, Reproduction } from "../core/report.js";
import type { TestedProject } from "./projects.js";

/** A tree to measure, exactly as it would be pushed. */
export interface Subject {
  tree: string;
  /** From the base to the tree. */
  patch: Patch;
  changes: FileChange[];
  reproduction: Reproduction | null;
  /** As `projectsOf` gives them, with the reproduction's first. */
  projects: TestedProject[];
  /** Whoever changed the source also wrote the reproduction, and so could see which old tests stood in the way. */
  hasOneAuthor?: boolean;
}
