import { ExplainedError } from "../errors.js";
import { type EventData, type EventKind, isOfKind, JOURNAL_VERSION, type JournalEvent } from "./events.js";
import { checkedEvent } from "./read.js";

/** A run's append-only record. Work that it already holds is not done again, which is all that resuming takes. */
export class Journal {
  #events: Map<string, JournalEvent>;
  #attempt: number | undefined;
  readonly #append: (event: JournalEvent) => Promise<void>;

  constructor(past: JournalEvent[], append: (event: JournalEvent) => Promise<void>) {
    this.#events = new Map(past.map((event) => [event.path, event]));
    this.#append = append;
  }

  get events(): JournalEvent[] {
    return [...this.#events.values()];
  }

  /** The same journal, which marks each new event as part of that attempt. */
  forAttempt(number: number): Journal {
    const journal = new Journal([], this.#append);
    journal.#events = this.#events;
    journal.#attempt = number;
    return journal;
  }

  /** The part under `prefix`, as a journal of its own. */
  within(prefix: string): Journal {
    const past = this.events.filter(({ path }) => path.startsWith(prefix));
    return new Journal(
      past.map((event) => ({ ...event, path: event.path.slice(prefix.length) })),
      (event) => this.#add({ ...event, attempt: event.attempt ?? this.#attempt, path: prefix + event.path }),
    );
  }

  has(path: string): boolean {
    return this.#events.has(path);
  }

  find<Kind extends EventKind>(kind: Kind, path: string): EventData<Kind> | undefined {
    const event: { kind: EventKind } | undefined = this.#events.get(path);
    if (!event) return undefined;
    if (isOfKind(event, kind)) return event.data;
    throw new ExplainedError(
      `The run cannot go on from its journal, which holds \`${event.kind}\` at \`${path}\` in place of \`${kind}\`. Start a new run.`,
    );
  }

  /** The recorded result at `path`, or else `work`'s, recorded. It must be plain JSON. */
  async step<Kind extends EventKind>(
    kind: Kind,
    path: string,
    work: () => Promise<EventData<Kind>>,
  ): Promise<EventData<Kind>> {
    const past = this.find(kind, path);
    if (past !== undefined) return past;
    const began = Date.now();
    return this.record(kind, path, await work(), began);
  }

  async record<Kind extends EventKind>(
    kind: Kind,
    path: string,
    data: EventData<Kind>,
    began = Date.now(),
  ): Promise<EventData<Kind>> {
    const [at, ms] = [new Date(began).toISOString(), Date.now() - began];
    // An event that could not be read back would strand the run at its next restart, so it is refused now.
    await this.#add(checkedEvent({ version: JOURNAL_VERSION, path, kind, at, ms, attempt: this.#attempt, data }));
    return data;
  }

  async #add(event: JournalEvent): Promise<void> {
    await this.#append(event);
    this.#events.set(event.path, event);
  }
}
