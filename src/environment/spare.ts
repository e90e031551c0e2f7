import type { Environment } from "../core/environment.js";
import type { Sandbox } from "../core/ports/sandbox.js";

type Open = Environment["open"];

/**
 * The same environment and projects, with the wait taken out of their sandboxes: the next one starts while the last
 * is at work, and a used one is cleared away in the background. `drain` ends when none is left, once `signal` has fired.
 */
export function withSpare(
  environment: Environment,
  signal: AbortSignal,
): { environment: Environment; drain(): Promise<void> } {
  const ending: Promise<unknown>[] = [];
  // By the function that opens them, which a repository shares with its only project.
  const spares = new Map<Open, Promise<Sandbox>>();

  async function take(open: Open, taker: AbortSignal): Promise<Sandbox> {
    const mine = spares.get(open) ?? open(signal);
    const spare = mine.then(() => open(signal));
    spares.set(open, spare);
    // Its failure belongs to whoever takes it.
    spare.catch(() => {});
    const sandbox = await mine;
    const close = sandbox.close.bind(sandbox);
    const release = (): void => {
      taker.removeEventListener("abort", release);
      ending.push(close().catch(() => {}));
    };
    sandbox.close = async () => release();
    // It was started under the whole run's signal, and whoever takes it may have less time than that.
    taker.addEventListener("abort", release);
    if (taker.aborted) release();
    taker.throwIfAborted();
    return sandbox;
  }

  function wrapped(plain: Environment): Environment {
    return {
      ...plain,
      open: (taker) => take(plain.open, taker),
      async projectsFor(paths, projectsSignal) {
        const projects = await plain.projectsFor(paths, projectsSignal);
        return projects.map((project) => ({ ...project, environment: wrapped(project.environment) }));
      },
    };
  }

  async function drain(): Promise<void> {
    const unused = [...spares.values()].map((spare) => spare.then((sandbox) => sandbox.close()));
    await Promise.allSettled([...ending, ...unused]);
  }

  return { environment: wrapped(environment), drain };
}
