import { messageOf } from "./errors.js";

export interface OffLoopCall {
  /** The address of a module, and the name of its export to call. */
  module: string;
  name: string;
  input: unknown;
}

export type Answer = { result: unknown } | { fault: string };

async function answer({ module, name, input }: OffLoopCall): Promise<Answer> {
  try {
    return { result: await (await import(module))[name](input) };
  } catch (error) {
    // It is a RangeError when the stack, a text or a list has grown too large.
    return error instanceof RangeError ? { result: undefined } : { fault: messageOf(error) };
  }
}

process.on("message", async (task: OffLoopCall) => process.send?.(await answer(task)));
// A signal to the whole group is for the parent, which may still need an answer. This ends with its channel.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
