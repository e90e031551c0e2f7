import picomatch from "picomatch";
import type { Sandbox } from "./ports/sandbox.js";
import { shellWord } from "./shell.js";

export interface FailedStep {
  command: string;
  output: string;
}

export const DEBIAN_PACKAGE = /^[a-z0-9][a-z0-9.+-]+$/;

/** Why a recipe does not work. `command` is empty when none is to blame. */
export interface RecipeFault extends FailedStep {
  /** A clause, such as "the build fails". */
  problem: string;
}

/** Where the main project's commands came from, and how they did when they were tried on the base. */
export interface RecipeRecord {
  /** As Markdown, such as "`tox.ini`". */
  source: string;
  isRepaired: boolean;
  fault: RecipeFault | null;
  /** Whether most tests pass by name, so that a patch can be proved in spite of any fault. */
  isUsable: boolean;
  /** The others that were tried. */
  passedOver: (RecipeFault & { source: string })[];
  /** Settings that keep it, as YAML. */
  snippet: string | null;
}

/** A formatter. `{files}` in its command stands for the changed files; without it, the command is run as it is. */
export interface Formatter {
  command: string;
  /** Globs of the files that it formats. */
  files: string[];
  /** No setting asks for it, so the project may not keep every file in its format. */
  isDetected?: boolean;
}

/** A linter or type checker. `{files}` in its command stands for the changed files that match. */
export interface Check {
  command: string;
  /** Globs of the files that it reads. */
  files: string[];
  /** For a check of one part of a workspace: the folders in which no change can affect it. */
  unaffectedBy?: string[];
}

/** Whether a change lies wholly in these folders. */
export function isConfinedTo(folders: string[] | undefined, changedPaths: string[]): boolean {
  return changedPaths.length > 0 && changedPaths.every((path) => folders?.some((each) => path.startsWith(`${each}/`)));
}

/** How much of a build can be spared. */
export interface BuildReuse {
  /** Steps whose output for the base every sandbox starts with, and the folders in which no change can affect each. */
  unaffectedBy: Record<string, string[]>;
  /** Whether what a build writes in one sandbox holds in another, which needs both to have the same paths. */
  isPortable: boolean;
}

/**
 * The commands that check a change to these paths, which must all exist in the tree that is checked. A check that
 * works file by file is left out when none of them is for it. Any other always runs.
 */
export function checkCommands(checks: Check[], changedPaths: string[]): string[] {
  return checks.flatMap(({ command, files }) => {
    if (!command.includes("{files}")) return [command];
    const words = changedPaths
      .filter((path) => picomatch.isMatch(path, files, { dot: true }))
      .map((path) => shellWord(`./${path}`));
    return words.length > 0 ? [command.replaceAll("{files}", () => words.join(" "))] : [];
  });
}

/**
 * A repository at one commit, set up and ready to run. Each command is a shell command run from the root. Of several
 * projects it describes the main one, but its sandboxes, formatters and `withDependencies` serve them all.
 */
export interface Environment {
  /** Differs whenever the image, set-up, variables or commit do. It keys what was measured here. */
  key: string;
  image: string;
  /** The detected or configured commands that set it up. */
  setup: string[];
  /** How long installing and the first build took, whenever they were run. */
  setupMs?: number;
  build: string[];
  /** Absent where a build may leave more behind than files in the work tree and the home folder. */
  buildReuse?: BuildReuse;
  /** Null when the repository has no tests that could be found. */
  test: string | null;
  format: Formatter[];
  checks: Check[];
  /** Only the repository's environment has it. */
  recipe?: RecipeRecord;
  /** Detected set-up that failed. The run goes on, but can prove nothing that needs it. */
  failedSetup: FailedStep | null;
  /** What a maintainer should know, as Markdown: a submodule that could not be had, files left as LFS pointers. */
  notes: string[];
  /**
   * A fresh sandbox without network: tracked files exactly as the commit has them, set-up's leftovers hidden from git,
   * the environment's variables on every command, and its services started.
   */
  open(signal: AbortSignal): Promise<Sandbox>;
  /** Installs the dependencies that a candidate's tree declares, where they differ from the commit's. */
  withDependencies(tree: string, signal: AbortSignal): Promise<Resolution>;
  /** Every project, the main one first. None but that one is set up until it is asked for. */
  projects: ProjectOutline[];
  /** Each project that these paths belong to, or that depends on one of those, set up. The first path's own is first. */
  projectsFor(paths: string[], signal: AbortSignal): Promise<Project[]>;
}

export interface ProjectOutline {
  folder: string;
  build: string[];
  test: string | null;
}

/** A part of a repository with a manifest and tests of its own. */
export interface Project {
  /** From the repository's root, which is `.`. */
  folder: string;
  /** Its `build`, `test` and `checks` are this project's alone. */
  environment: Environment;
  /** Why its tests cannot be run, as a Markdown sentence. Null when they can, and when it has none. */
  untested: string | null;
}

export type Resolution =
  | { kind: "unchanged" }
  /** `tree` has the updated lockfiles. `environment` opens the commit's own tracked files, with the new packages. */
  | { kind: "resolved"; tree: string; environment: Environment }
  | { kind: "failed"; step: FailedStep };
