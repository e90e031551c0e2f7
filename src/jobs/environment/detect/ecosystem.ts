import type { EnvironmentPlan } from "../../../core/environment-plan.js";
import type { Folder } from "./folder.js";

/**
 * A plan for one project. Its paths and commands are relative to the project's folder, except that a formatter with
 * `{files}` runs from the repository's root.
 */
export type ProjectPlan = Omit<EnvironmentPlan, "notes">;

export interface Ecosystem {
  name: string;
  /** Names of the files that make a folder a project. */
  markers: string[];
  /** Globs of its source files. */
  sources: string[];
  /** Globs of tests that can run with no manifest at all. */
  looseTests: string[];
  plan(folder: Folder, root: Folder): Promise<ProjectPlan>;
}

export const NOTHING_TO_RUN: Omit<ProjectPlan, "image"> = {
  setup: [],
  manifests: [],
  refresh: [],
  warmUp: [],
  build: [],
  test: null,
  format: [],
  checks: [],
  env: {},
  resolvers: [],
};
