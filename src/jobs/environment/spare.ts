import type { Environment } from "../../core/environment.js";
import type { Sandbox } from "../../core/ports/sandbox.js";

/**
 * The same environment, with the wait taken out of its sandboxes: the next one starts while the last is at work, and
 * a used one is cleared away in the background. `drain` ends when none is left, once `signal` has fired.
 */
export function withSpare(
  environment: Environment,
  signal: AbortSignal,
): { environment: Environment; drain(): Promise<void> } {
  const ending: Promise<unknown>[] = [];
  let spare: Promise<Sandbox> | undefined;

  async function open(): Promise<Sandbox> {
    const mine = spare ?? environment.open(signal);
    spare = mine.then(() => environment.open(signal));
    // Its failure belongs to whoever takes it.
    spare.catch(() => {});
    const sandbox = await mine;
    const close = sandbox.close.bind(sandbox);
    sandbox.close = async () => void ending.push(close().catch(() => {}));
    return sandbox;
  }

  async function drain(): Promise<void> {
    await Promise.allSettled([...ending, spare?.then((sandbox) => sandbox.close())]);
  }

  return { environment: { ...environment, open }, drain };
}
