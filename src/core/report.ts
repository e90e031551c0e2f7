/** A binary diff against the run's base, in base64, as the journal keeps it. */
export type Patch = string;

export interface Report {
  title: string;
  summary: string;
  rootCause: string | null;
  locations: string[];
}

/** A test that the app has seen fail twice on the base. It is frozen: every judging uses these very files. */
export interface Reproduction {
  patch: Patch;
  files: string[];
  command: string;
  timeoutSeconds: number;
  /** False when the command gives only an exit status, which is no proof. */
  byName: boolean;
  failing: string[];
  /** Files whose cases never reported: they use a name that does not exist yet, or they hang. */
  unfinished: string[];
  /** Cases that the command runs and that are not the reproduction's own. */
  others: string[];
  /** Its own cases that pass already, and guard against a careless fix. */
  passing: string[];
  output: string;
  /** Checks that fail with it in place. No fix may be able to mend that. */
  failedChecks: string[];
  /** Paths that running it writes. */
  leftovers: string[];
}
