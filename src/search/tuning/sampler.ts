import type { Random } from "../random.js";
import type { MeasuredConfiguration } from "./scores.js";
import type { Parameter, Space } from "./space.js";

export interface SampledConfiguration extends MeasuredConfiguration {
  /** Which option it takes of each parameter. */
  picks: number[];
}

const MOST_PARAMETERS = 5;
const DRAWS_FOR_EACH = 20;

/** The few parameters that one tuning can learn about. Heavy ones come up most, and in time every one does. */
export function narrowed(space: Space, random: Random): Space {
  const chosen = space
    .map((parameter) => ({ parameter, lot: random.uniform() ** (1 / parameter.weight) }))
    .sort((a, b) => b.lot - a.lot)
    .slice(0, MOST_PARAMETERS);
  return space.filter((each) => chosen.some(({ parameter }) => parameter === each));
}

/** Draws configurations, none of them twice. */
export class Sampler {
  readonly incumbent: SampledConfiguration;
  readonly #entered = new Set<string>();
  /** As a share of each ordered parameter's range. */
  #spread = 0.5;

  constructor(
    readonly space: Space,
    private readonly random: Random,
  ) {
    this.incumbent = this.#enter(
      space.map(({ options }) => options.findIndex((option) => Object.keys(option).length === 0)),
    );
  }

  get size(): number {
    return this.#entered.size;
  }

  anywhere(count: number): SampledConfiguration[] {
    return this.#draw(count, () => this.space.map((parameter) => this.#anyOption(parameter)));
  }

  /** Near the elites, which come best first. `keepChance` is the chance of keeping a parent's unordered choice. */
  near(elites: SampledConfiguration[], count: number, keepChance: number): SampledConfiguration[] {
    this.#spread *= (1 / Math.max(1, count)) ** (1 / this.space.length);
    const weighted = elites.flatMap((elite, rank) => Array<SampledConfiguration>(elites.length - rank).fill(elite));
    const children = this.#draw(count, () => {
      const parent = weighted[Math.floor(this.random.uniform() * weighted.length)] as SampledConfiguration;
      return this.space.map((parameter, at) => this.#optionNear(parameter, parent.picks[at] as number, keepChance));
    });
    return [...children, ...this.anywhere(count - children.length)];
  }

  #anyOption({ options }: Parameter): number {
    return Math.floor(this.random.uniform() * options.length);
  }

  #optionNear(parameter: Parameter, parent: number, keepChance: number): number {
    if (!parameter.ordered) return this.random.uniform() < keepChance ? parent : this.#anyOption(parameter);
    const last = parameter.options.length - 1;
    return Math.max(0, Math.min(last, Math.round(parent + this.random.normal() * this.#spread * last)));
  }

  /** Fewer than `count` when the draws keep landing on those already drawn. */
  #draw(count: number, pick: () => number[]): SampledConfiguration[] {
    const drawn: SampledConfiguration[] = [];
    for (let draws = 0; drawn.length < count && draws < count * DRAWS_FOR_EACH; draws++) {
      const picks = pick();
      if (!this.#entered.has(picks.join())) drawn.push(this.#enter(picks));
    }
    return drawn;
  }

  #enter(picks: number[]): SampledConfiguration {
    this.#entered.add(picks.join());
    const configuration = Object.assign({}, ...this.space.map(({ options }, at) => options[picks[at] as number]));
    return { picks, configuration, measures: new Map() };
  }
}
