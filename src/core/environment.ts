import type { Sandbox } from "./ports/sandbox.js";

export interface FailedStep {
  command: string;
  output: string;
}

/** A formatter. `{files}` in its command stands for the changed files; without it, the command is run as it is. */
export interface Formatter {
  command: string;
  /** Globs of the files that it formats. */
  files: string[];
}

/** A repository at one commit, set up and ready to run. Each command is a shell command run from the root. */
export interface Environment {
  /** Differs whenever the image, set-up, variables or commit do. It keys what was measured here. */
  key: string;
  image: string;
  build: string[];
  /** Null when the repository has no tests that could be found. */
  test: string | null;
  format: Formatter[];
  checks: string[];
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
}

export type Resolution =
  | { kind: "unchanged" }
  /** `tree` has the updated lockfiles. `environment` opens the commit's own tracked files, with the new packages. */
  | { kind: "resolved"; tree: string; environment: Environment }
  | { kind: "failed"; step: FailedStep };
