/** A failure that is no bug of ours. Its message gives the cause and the next step, and is fit to show to a user. */
export class ExplainedError extends Error {
  /** What a command printed, to be shown apart from the message. */
  readonly output: string | undefined;

  constructor(message: string, options: ErrorOptions & { output?: string } = {}) {
    super(message, options);
    this.output = options.output;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
