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

/** Whether an action in a sandbox failed in a way that its author should be told of, and may do better. */
export function isMendable(error: unknown): error is ExplainedError {
  return error instanceof ExplainedError && !(error instanceof SandboxLost);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
