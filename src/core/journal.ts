export const JOURNAL_VERSION = 2;

export const EVENT_KINDS = [
  "start",
  "prompt",
  "model",
  "fault",
  "tool",
  "measure",
  "patch",
  "verdict",
  "choice",
  "end",
] as const;
export type EventKind = (typeof EVENT_KINDS)[number];

export interface JournalEvent {
  version: number;
  /** Unique in a run, and the same each time the run gets here: `attempt/2/fixer/7`. */
  path: string;
  kind: EventKind;
  /** When the work began, as an ISO date, and how long it took. */
  at: string;
  ms: number;
  data: unknown;
}

/** A run's append-only record. Work that it already holds is not done again, which is all that resuming takes. */
export class Journal {
  readonly #events: Map<string, JournalEvent>;
  readonly #append: (event: JournalEvent) => Promise<void>;

  constructor(past: JournalEvent[], append: (event: JournalEvent) => Promise<void>) {
    this.#events = new Map(past.map((event) => [event.path, event]));
    this.#append = append;
  }

  get events(): JournalEvent[] {
    return [...this.#events.values()];
  }

  find<Data>(path: string): Data | undefined {
    return this.#events.get(path)?.data as Data | undefined;
  }

  /** The recorded result at `path`, or else `work`'s, recorded. It must be plain JSON. */
  async step<Data>(kind: EventKind, path: string, work: () => Promise<Data>): Promise<Data> {
    const past = this.find<Data>(path);
    if (past !== undefined) return past;
    const began = Date.now();
    return this.record(kind, path, await work(), began);
  }

  async record<Data>(kind: EventKind, path: string, data: Data, began = Date.now()): Promise<Data> {
    const event = {
      version: JOURNAL_VERSION,
      path,
      kind,
      at: new Date(began).toISOString(),
      ms: Date.now() - began,
      data,
    };
    await this.#append(event);
    this.#events.set(path, event);
    return data;
  }
}
