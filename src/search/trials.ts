import type { SearchSettings } from "../core/config/search.js";

/** All that an optimiser knows of an attempt. */
export interface Trial {
  /** Its intention, or else its own account of what it did. */
  approach: string;
  score: number;
  /** Part of the reproduction passes, so there is something to climb. */
  progress: boolean;
  /** The same for patches that mean the same; null when there is no patch. */
  patchKey: string | null;
  /** Nothing is to be tried after it. */
  final: boolean;
}

/** The function that is optimised. */
export interface Objective<Tried extends Trial> {
  attempt(number: number, intention: string | null, earlier: Tried[]): Promise<Tried>;
  /** How many of the attempts wanted next can be paid for. */
  affordable(wanted: number, earlier: Tried[]): Promise<number>;
  /** A second look at a wave before it is recorded, which may take back that a trial is final. */
  confirm?(wave: Tried[], earlier: Tried[]): Promise<Tried[]>;
}

/**
 * Runs attempts in waves. A wave is waited for whole and recorded in order, so that no choice depends on which attempt
 * finished first.
 */
export class Trials<Tried extends Trial> {
  readonly all: Tried[] = [];

  constructor(
    private readonly objective: Objective<Tried>,
    private readonly parallel: number,
  ) {}

  async canGoOn(): Promise<boolean> {
    return (await this.#roomFor(1)) > 0;
  }

  /** One trial for each intention, or fewer when the search ends first. */
  async run(intentions: (string | null)[]): Promise<Tried[]> {
    const done: Tried[] = [];
    while (done.length < intentions.length) {
      const size = await this.#roomFor(Math.min(this.parallel, intentions.length - done.length));
      if (size === 0) break;
      done.push(...(await this.#wave(intentions.slice(done.length, done.length + size))));
    }
    return done;
  }

  async unguidedUpTo(total: number): Promise<void> {
    await this.run(Array.from({ length: total - this.all.length }, () => null));
  }

  async #roomFor(wanted: number): Promise<number> {
    if (this.all.length === 0) return 1;
    return this.all.some(({ final }) => final) ? 0 : this.objective.affordable(wanted, this.all);
  }

  async #wave(intentions: (string | null)[]): Promise<Tried[]> {
    const earlier = [...this.all];
    const endings = await Promise.allSettled(
      intentions.map((intention, at) => this.objective.attempt(earlier.length + at + 1, intention, earlier)),
    );
    const trials = endings.flatMap((ending) => (ending.status === "fulfilled" ? [ending.value] : []));
    const fault = endings.find((ending) => ending.status === "rejected");
    // One attempt's outage must not lose the fix that another found beside it.
    if (fault && !trials.some(({ final }) => final)) throw fault.reason;
    const confirmed = (await this.objective.confirm?.(trials, earlier)) ?? trials;
    if (fault && !confirmed.some(({ final }) => final)) throw fault.reason;
    this.all.push(...confirmed);
    return confirmed;
  }
}

export function mostAttempts({ bootstrap, rounds, neighbours }: SearchSettings): number {
  return bootstrap + rounds * neighbours;
}
