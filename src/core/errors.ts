/** A failure that is no bug of ours. Its message gives the cause and the next step, and is fit to show to a user. */
export class ExplainedError extends Error {
  /** What a command printed, to be shown apart from the message. */
  readonly output: string | undefined;

  constructor(message: string, options: ErrorOptions & { output?: string } = {}) {
    super(message, options);
    this.output = options.output;
  }
}

/** The sandbox itself is gone, which no model can mend by trying something else. */
export class SandboxLost extends ExplainedError {}

/**
 * What an outage is of, which decides the runs that it holds back.
 *
 * - `provider`, `github`, `sandbox` (its engine or images) and `disk`: every run.
 * - `installation` (its rate limit or suspension): the runs of that installation.
 * - `repository` (a permission, a rule, a model that it names), `registry` and `settings`: that repository's runs.
 */
export const DEPENDENCIES = [
  "provider",
  "github",
  "sandbox",
  "disk",
  "installation",
  "repository",
  "registry",
  "settings",
] as const;
export type Dependency = (typeof DEPENDENCIES)[number];

export interface OutageOptions extends ErrorOptions {
  of: Dependency;
  /** True when it lasts until somebody acts, as with a refused key. Otherwise it may pass by itself. */
  needsMending?: boolean;
  /** How long the other side asked to be left alone. */
  retryAfterMs?: number;
  /** What the other side said. It is logged, and shown at the command line, but never posted. */
  output?: string;
}

/**
 * Something that a run depends on is out of order. The run waits, so this is never a result: code that catches errors
 * to do without something must let it through. Its message is posted in public. It gives the cause and, if that needs
 * mending, who can do what, without the operator's hosts, paths or values. The runs that it holds back repeat a message
 * that needs mending, so one that reaches beyond its repository names none.
 */
export class Outage extends ExplainedError {
  readonly of: Dependency;
  readonly needsMending: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: OutageOptions) {
    super(message, options);
    this.of = options.of;
    this.needsMending = options.needsMending ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

export function diskFull(output?: string): Outage {
  const message = "The disk is full where Fix-Me runs. Whoever operates it can make room, or lower `FIX_ME_DISK_GB`.";
  return new Outage(message, { of: "disk", output });
}

/**
 * The outage that an error is, or stands for: a full disk fails whatever writes next. What a repository's command
 * printed is no evidence of that.
 */
export function outageIn(error: unknown): Outage | null {
  if (error instanceof Outage) return error;
  if (!(error instanceof Error)) return null;
  if ("code" in error && (error.code === "ENOSPC" || error.code === "EDQUOT")) return diskFull(error.message);
  return outageIn(error.cause);
}

/** The first line of a `catch` that does without something. */
export function rethrowOutage(error: unknown): void {
  const outage = outageIn(error);
  if (outage) throw outage;
}

/** Whether an action in a sandbox failed in a way that its author should be told of, and may do better. */
export function isMendable(error: unknown): error is ExplainedError {
  return error instanceof ExplainedError && !(error instanceof SandboxLost) && !outageIn(error);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
