import type { EnvironmentPlan } from "../core/environment-plan.js";
import type { Grammar } from "../core/ports/syntax.js";
import type { Toolchain } from "../core/toolchains.js";
import type { CiJob } from "./ci-job.js";
import type { CiRules } from "./ci-rules.js";
import type { EvidenceRules } from "./evidence-rules.js";
import type { Folder } from "./folder.js";
import type { Language } from "./imports/language.js";
import type { InlineTests } from "./inline-tests.js";
import type { FailureWording, FileKinds, Packaging, SyntaxTool, TestFileRules } from "./knowledge.js";

/**
 * A plan for one project. Its paths and commands are relative to the project's folder, except that a formatter with
 * `{files}` runs from the repository's root.
 */
export interface ProjectPlan extends Omit<EnvironmentPlan, "notes"> {
  /** Folders of the workspace's members that `test` covers. */
  covered: string[];
  /** Members that `setup` installs and `test` leaves out, each with its own test command if one is known. */
  uncovered: { folder: string; test: string | null }[];
  /** What makes the files that other projects import, where `build` does not. */
  buildForOthers: string[];
}

/** How to find a kind of project, and plan its environment. */
export interface ProjectKind {
  name: string;
  /** Names of the files that make a folder a project. */
  markers: string[];
  /** Globs of its source files. */
  sources: string[];
  /** Globs of tests that can run with no manifest at all. */
  looseTests: string[];
  /** The programs that are run in such a project. */
  programs: string[];
  /** Whether there is anything to test among these files. */
  hasTests(folder: Folder): Promise<boolean>;
  /** A folder with a marker and no tests is no project. */
  needsTests?: true;
  /** Whether a workspace's test command counts as having tests, wherever its members keep them. */
  testsItsMembers?: true;
  /** Whether its plan takes only options from CI's test command, and so always runs the whole suite. */
  keepsTestCommand?: true;
  /** Whether a manifest inside another project of this ecosystem makes a project. Without this, it always does. */
  standsAlone?(folder: Folder): Promise<boolean>;
  /** Where code can import another project by name without declaring its path: the names offered, and those used. */
  names?: { offeredBy(folder: Folder): string[]; usedIn(source: string): string[] };
  /** The plan of a project that uses another's code, where the package manager does not see to that. Both are from the root. */
  join?(plan: ProjectPlan, needed: ProjectPlan): ProjectPlan;
  /** `job` is how the project tests itself. The plan takes from it what this ecosystem understands. */
  plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan>;
}

/** A language with its package managers. docs/adding-an-ecosystem.md says how to add one. */
export interface Ecosystem extends ProjectKind {
  files: FileKinds;
  testFiles: TestFileRules;
  inlineTests?: InlineTests;
  failures: FailureWording;
  packaging: Packaging;
  ci: CiRules;
  toolchain: Toolchain;
  grammars: Grammar[];
  /** Without this, a change to any of its sources may affect every test. */
  imports?: Language;
  /** Without this, coverage and mutants of its sources are "not measured". */
  evidence?: EvidenceRules;
  /** Null when no tool of its own can speak for this file. `files` are the repository's. */
  syntaxToolFor?(path: string, text: string, files: string[]): SyntaxTool | null;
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
  covered: [],
  uncovered: [],
  buildForOthers: [],
};

/** One search path of the folders of both, the first's first. `$PATH` stays at the end. */
export function joinSearchPaths(first = "", second = ""): string {
  const folders = [...new Set(`${first}:${second}`.split(":"))].filter(Boolean);
  return folders.sort((a, b) => Number(a === "$PATH") - Number(b === "$PATH")).join(":");
}
