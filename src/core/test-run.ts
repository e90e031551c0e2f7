export interface TestCase {
  /** Unique in a run, and the same whether the whole suite or only its file was run. */
  id: string;
  /** From the repository's root; null when the runner does not say. */
  file: string | null;
  status: "passed" | "failed" | "skipped";
  /** For a failure: the error's type, message and trace, clipped. */
  message?: string;
  /** A test that only holds others, and has no failure of its own. It is looked up by id, and never counted or listed. */
  isGroup?: true;
}

/** A test file or package that could not be loaded or compiled, so its cases never ran. */
export interface LoadError {
  file: string | null;
  message: string;
}

export interface TestRun {
  /** The runners whose reports were read. Empty when the command gave only an exit status. */
  runners: string[];
  cases: TestCase[];
  loadErrors: LoadError[];
  /**
   * False when a runner was seen to start and not to reach the end of its tests: a test ended the process, it crashed,
   * or it stopped early. Also false when its report was tampered with. The cases are then only part of the run's state.
   */
  finished: boolean;
  /** Null when the command was killed at its time limit. */
  exitCode: number | null;
  output: string;
  ms: number;
}
