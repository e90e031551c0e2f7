import type { EventData, EventKind } from "../../core/journal/events.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Sandbox } from "../../core/ports/sandbox.js";

type Action<Result> = (sandbox: Sandbox) => Promise<Result>;

/**
 * An agent's sandbox, opened on first need. After a restart, recorded actions are run again only when a new one
 * follows them, so a finished conversation opens nothing.
 */
export class Workspace {
  #sandbox: Promise<Sandbox> | undefined;
  readonly #behind: Action<unknown>[] = [];

  constructor(
    private readonly journal: Journal,
    private readonly open: () => Promise<Sandbox>,
  ) {}

  step<Kind extends EventKind>(kind: Kind, path: string, action: Action<EventData<Kind>>): Promise<EventData<Kind>> {
    if (this.journal.has(path)) this.#behind.push(action);
    return this.look(kind, path, action);
  }

  /** A step that changes nothing, and so is never run again. */
  look<Kind extends EventKind>(kind: Kind, path: string, action: Action<EventData<Kind>>): Promise<EventData<Kind>> {
    return this.journal.step(kind, path, async () => {
      this.#sandbox ??= this.open();
      const sandbox = await this.#sandbox;
      for (const past of this.#behind.splice(0)) await past(sandbox);
      return action(sandbox);
    });
  }

  async close(): Promise<void> {
    // A sandbox that failed to open has already thrown to whoever needed it.
    const sandbox = await this.#sandbox?.catch(() => undefined);
    await sandbox?.close();
  }
}
