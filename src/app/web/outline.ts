import type { EventData, JournalEvent } from "../../core/journal/events.js";
import type { CallTotals, PlacedEvent } from "../../core/ports/records.js";

/** A conversation, or the steps that Fix-Me took outside any. */
export interface Thread {
  id: string;
  name: string;
  steps: { kind: string; from: number; to: number }[];
}

export type PlacedVerdict = EventData<"verdict"> & { position: number; path: string; attempt?: number };

const OWN_STEPS = "Fix-Me's own steps";

/** What a run's page says of its whole journal. It takes each event once, and keeps no conversation's text. */
export class RunOutline {
  /** Of the last event taken. */
  position = 0;
  start?: EventData<"start">;
  end?: EventData<"end">;
  readonly threads = new Map<string, Thread>();
  readonly threadAt = new Map<number, Thread>();
  readonly verdicts: PlacedVerdict[] = [];
  readonly rounds: EventData<"round">[] = [];
  readonly usage: (CallTotals & { agent: string; model: string })[] = [];

  /** The verdict on the patch that the run ended with, or else the latest. */
  get verdict(): PlacedVerdict | undefined {
    const { end, verdicts } = this;
    // A patch that a follow-up only offers is against the pull request, and its verdict against the base.
    if (end?.patch && !end.followUp) return verdicts.findLast(({ patch }) => patch === end.patch);
    return verdicts.findLast(({ attempt }) => attempt === end?.chosenAttempt) ?? verdicts.at(-1);
  }

  add({ position, event }: PlacedEvent): void {
    // Two readers of one run may each have fetched the same events.
    if (position <= this.position) return;
    this.position = position;
    const { kind, path, attempt, data } = event;
    const thread = this.#threadFor(event);
    // A damaged event may have no time.
    const from = Date.parse(event.at) || (thread.steps.at(-1)?.to ?? Date.now());
    thread.steps.push({ kind, from, to: from + event.ms });
    this.threadAt.set(position, thread);

    if (kind === "start") this.start = data;
    if (kind === "end") this.end = data;
    if (kind === "verdict") this.verdicts.push({ ...data, position, path, attempt });
    if (kind === "round") this.rounds.push(data);
    if (kind === "model") this.#count(data);
  }

  #threadFor(event: JournalEvent): Thread {
    const name = event.kind === "prompt" ? event.data.conversation : this.#nearest(event);
    const thread = this.threads.get(name) ?? { id: `thread-${this.threads.size + 1}`, name, steps: [] };
    this.threads.set(name, thread);
    return thread;
  }

  /** The innermost conversation that the path lies in, or else its part of the run. */
  #nearest({ path, attempt }: JournalEvent): string {
    const around = [...this.threads.keys()].filter((name) => path.startsWith(`${name}/`));
    return around.sort((a, b) => b.length - a.length)[0] ?? (attempt ? `attempt/${attempt}` : OWN_STEPS);
  }

  #count({ agent, model, usd, usage }: EventData<"model">): void {
    let row = this.usage.find((each) => each.agent === agent && each.model === model);
    if (!row) {
      row = { agent, model, usd: 0, calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0 };
      this.usage.push(row);
    }
    row.calls++;
    row.usd += usd ?? 0;
    row.unpricedCalls += Number(usd === null);
    row.inputTokens += usage?.inputTokens ?? 0;
    row.outputTokens += usage?.outputTokens ?? 0;
  }
}

export function outlineOf(events: PlacedEvent[]): RunOutline {
  const outline = new RunOutline();
  for (const event of events) outline.add(event);
  return outline;
}
