import type { AssistantMessage, Message, Usage } from "../../core/ports/model.js";
import { clip } from "../../core/text.js";
import { bytesOf } from "./ask.js";
import { prompt } from "./prompts.js";

const BYTES_PER_TOKEN = 3.5;
const SHORT_OUTPUT = 300;

/** A conversation's messages. They only grow at the end, so that providers' caches hit, until they must be condensed. */
export class History {
  /** The system prompt, the task, and the lasting messages of dropped turns. These are never cut. */
  readonly #opening: Message[];
  /** Each starts with a reply and holds what answered it, so a call is never parted from its result. */
  #turns: Message[][] = [];
  readonly #lasting = new Set<Message>();
  #dropped = 0;
  /** The provider's own count of everything up to the end of the last reply. */
  #counted: number | undefined;

  constructor(opening: Message[]) {
    this.#opening = opening;
  }

  get messages(): Message[] {
    const gap: Message[] = this.#dropped
      ? [{ role: "user", text: prompt("loop", "dropped", { turns: this.#dropped }) }]
      : [];
    return [...this.#opening, ...gap, ...this.#turns.flat()];
  }

  /** An upper bound on the next request's input, when the provider has counted most of it. */
  get tokensAtMost(): number | undefined {
    return this.#counted === undefined ? undefined : this.#counted + bytesOf(this.#turns.at(-1) ?? []);
  }

  get likelyTokens(): number {
    return Math.ceil(bytesOf(this.messages) / BYTES_PER_TOKEN);
  }

  addReply(message: AssistantMessage, usage: Usage | null): void {
    this.#turns.push([message]);
    this.#counted = usage ? usage.inputTokens + usage.outputTokens : undefined;
  }

  add(message: Message): void {
    (this.#turns.at(-1) ?? this.#opening).push(message);
  }

  /** Adds a message that outlives its turn. */
  addForGood(message: Message): void {
    this.#lasting.add(message);
    this.add(message);
  }

  /** Halves what follows the task: old outputs and images go first, then old turns. False when nothing is left to cut. */
  condense(): boolean {
    const size = (): number => bytesOf(this.#turns.flat());
    const before = size();
    let excess = before / 2;
    const cutOutputs = (turn: Message[], limit: number): Message[] => {
      if (excess <= 0) return turn;
      const shorter = turn.map((each) => (each.role === "tool" ? { ...each, text: clip(each.text, limit) } : each));
      excess -= bytesOf(turn) - bytesOf(shorter);
      return shorter;
    };
    const newest = this.#turns.slice(-1);
    const cutImages = (turn: Message[]): Message[] => {
      const shorter = turn.filter((each) => excess <= 0 || each.role !== "user" || !each.images?.length);
      excess -= bytesOf(turn) - bytesOf(shorter);
      return shorter;
    };
    const older = this.#turns.slice(0, -1).map((turn) => cutOutputs(cutImages(turn), SHORT_OUTPUT));
    const lastLimit = Math.max(SHORT_OUTPUT, bytesOf(newest.flat()) / 3);
    const last = newest.map((turn) => cutOutputs(turn, lastLimit));
    for (; excess > 0 && older.length > 0; this.#dropped++) {
      const turn = older.shift() ?? [];
      this.#opening.push(...turn.filter((each) => this.#lasting.has(each)));
      excess -= bytesOf(turn);
    }
    this.#turns = [...older, ...last];
    this.#counted = undefined;
    if (size() >= before) return false;
    this.#turns = this.#turns.map((turn) =>
      turn.map((each) => (each.role === "assistant" ? { ...each, afterShortening: true } : each)),
    );
    return true;
  }
}
