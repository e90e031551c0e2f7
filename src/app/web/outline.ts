import { posix } from "node:path";
import type { z } from "zod";
import type { JournalEvent } from "../../core/journal.js";
import type { PlacedEvent, Tally } from "../../core/ports/records.js";
import { endShape, replyShape, roundShape, startShape, verdictShape } from "./shapes.js";

/** A conversation, or the steps that Fix-Me took outside any. */
export interface Thread {
  id: string;
  name: string;
  steps: { kind: string; from: number; to: number }[];
}

export type Judged = z.infer<typeof verdictShape> & { position: number; path: string };

const OWN_STEPS = "Fix-Me's own steps";

/** What a run's page says of its whole journal. It takes each event once, and keeps no conversation's text. */
export class Outline {
  /** Of the last event taken. */
  position = 0;
  start?: z.infer<typeof startShape>;
  end?: z.infer<typeof endShape>;
  readonly threads = new Map<string, Thread>();
  readonly threadAt = new Map<number, Thread>();
  readonly verdicts: Judged[] = [];
  readonly rounds: z.infer<typeof roundShape>[] = [];
  readonly usage: (Tally & { agent: string; model: string })[] = [];

  add({ position, event }: PlacedEvent): void {
    // Two readers of one run may each have fetched the same events.
    if (position <= this.position) return;
    this.position = position;
    const { kind, path, data } = event;
    const thread = this.#threadFor(event);
    const from = Date.parse(event.at);
    thread.steps.push({ kind, from, to: from + event.ms });
    this.threadAt.set(position, thread);

    if (kind === "start") this.start = startShape.safeParse(data).data;
    if (kind === "end") this.end = endShape.safeParse(data).data;
    const verdict = kind === "verdict" && verdictShape.safeParse(data).data;
    if (verdict) this.verdicts.push({ ...verdict, position, path });
    const round = kind === "choice" && roundShape.safeParse(data).data;
    if (round) this.rounds.push(round);
    const reply = kind === "model" && replyShape.safeParse(data).data;
    if (reply) this.#count(reply);
  }

  #threadFor({ kind, path }: JournalEvent): Thread {
    const name = kind === "prompt" && path.endsWith("/prompt") ? posix.dirname(path) : this.#nearest(path);
    const thread = this.threads.get(name) ?? { id: `thread-${this.threads.size + 1}`, name, steps: [] };
    this.threads.set(name, thread);
    return thread;
  }

  /** The innermost conversation that the path lies in, or else its part of the run. */
  #nearest(path: string): string {
    const parts = path.split("/");
    const parents = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
    const part = /^attempt\/\d+(?=\/)|^(?!baseline\/)[^/]+(?=\/)/.exec(path)?.[0];
    return parents.findLast((parent) => this.threads.has(parent)) ?? part ?? OWN_STEPS;
  }

  #count({ agent, model, usd, usage }: z.infer<typeof replyShape>): void {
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
