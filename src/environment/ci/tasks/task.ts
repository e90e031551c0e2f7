import type { Folder } from "../../../ecosystems/folder.js";

/** Something that only a task runner can say. */
export interface TaskQuestion {
  /** Gets the task runner, with set-up's network. */
  install: string | null;
  /** Prints the answer to the file `$ANSWER`. It runs from the repository's root, with no secrets. */
  command: string;
  /** The files that decide the answer. Null when any may. */
  reads: string[] | null;
}

/** The answer, with `$ROOT` for the work tree. Null when there is none. */
export type Ask = (question: TaskQuestion) => Promise<string | null>;

export interface TaskCall {
  /** What follows the program. A word that is not known is `$?`. */
  words: string[];
  env: Record<string, string>;
  folder: Folder;
  /** The version of Python that the job uses. */
  python: string;
}

/** A program that keeps a project's commands under names. */
export interface TaskRunner {
  program: string;
  /** The names of the tasks that a call asks for. */
  names(call: TaskCall): string[];
  /** The call that runs the tests of a project without CI, and the file that says so. */
  usual(folder: Folder): Promise<{ command: string; file: string } | null>;
  /** A Bash script that does what the call would, in the sandbox's own environment. */
  script(call: TaskCall, ask: Ask): Promise<string | null>;
}
