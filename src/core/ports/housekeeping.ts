/** What the store lets go of. The ledger is never touched. */
export interface Housekeeping {
  /**
   * Ends the unfinished runs of an installation, or of one of its repositories, and removes all that came from there:
   * journals, issue text, comments and tuned values.
   */
  purge(scope: { installation: number; repository?: string }): Promise<void>;
  /** The repositories purged since then and not worked on again, whose files every machine must remove. */
  purgedSince(at: number): Promise<string[]>;
  /**
   * Thins finished runs' journals down to their `start` and `end`, oldest first, until those left whole are newer than
   * `before` and fit. Resolves to how many it thinned.
   */
  thinJournals(limits: { before: number; bytes: number }): Promise<number>;
  /** For each of a repository's issues, the latest time at which this label is known to have been put on it. */
  labelledAt(repository: string, label: string): Promise<Map<number, number>>;
}

/** One repository's mirror or cache on this machine. It can be made again. */
export interface Copy {
  bytes(): Promise<number>;
  usedAt: number;
  isOf(repository: string): boolean;
  remove(): Promise<void>;
}
