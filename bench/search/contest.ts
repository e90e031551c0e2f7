import { searchSchema } from "../../src/core/config/search.js";
import { searchIntentions } from "../../src/search/intention.js";
import { poolDecoder } from "../../src/search/pool-decoder.js";
import { type Random, seeded } from "../../src/search/random.js";
import { resample } from "../../src/search/resample.js";
import { type Objective, type Trial, Trials } from "../../src/search/trials.js";
import { ANCHORS, type Landscape, type Strategy, SUCCESS, shuffled } from "./landscapes.js";

export const ROUNDS = 5;
const settings = searchSchema.parse({ bootstrap: ANCHORS, rounds: ROUNDS });

type Method = (objective: Objective<Trial>, names: Map<string, Strategy>, random: Random) => Promise<Trial[]>;

const entriesOf = (names: Map<string, Strategy>): string[] => [...names.keys()].slice(ANCHORS);

const METHODS = {
  /** The product's optimiser with its default rules. It sees vectors and scores, and a refill brings nothing new. */
  intention: (objective, names, random) =>
    searchIntentions(objective, settings, {
      decoder: poolDecoder({
        embed: async (_, texts) => texts.map((text) => ({ text, vector: (names.get(text) as Strategy).vector })),
        propose: async () => entriesOf(names),
      }),
      random,
      earlier: [],
      onLost(reason) {
        throw new Error(reason);
      },
    }),
  resample: (objective) => resample(objective, settings),
  /** An untried entry of the same pool: the gain of not repeating oneself, without the geometry. */
  async random(objective, names, random) {
    const trials = new Trials(objective, 1);
    await trials.unguidedUpTo(ANCHORS);
    await trials.run(shuffled(entriesOf(names), random).slice(0, ROUNDS));
    return trials.all;
  },
} satisfies Record<string, Method>;

export type MethodName = keyof typeof METHODS;
export const METHOD_NAMES = Object.keys(METHODS) as MethodName[];

/** The round in which each method solved one landscape; infinite if it never did. */
export type Solved = Record<MethodName, number>;

export async function contest(landscape: Landscape, seed: string): Promise<Solved> {
  const names = new Map([...landscape.anchors, ...landscape.pool].map((each, at) => [`strategy ${at}`, each]));
  const solved = {} as Solved;
  for (const method of METHOD_NAMES) {
    const trials = await METHODS[method](fixerOn(names, landscape.noise, seed), names, seeded(`${seed} ${method}`));
    solved[method] = trials.at(-1)?.final ? trials.length - ANCHORS : Number.POSITIVE_INFINITY;
  }
  return solved;
}

/**
 * Stands in for fixer and judge. A strategy's nth try goes the same way for every method, which pairs them. After the
 * anchors, an unguided attempt is as likely to follow one entry as another, which is kinder than a model's habits are.
 */
function fixerOn(names: Map<string, Strategy>, noise: number, seed: string): Objective<Trial> {
  const all = [...names.keys()];
  const habit = seeded(`${seed} unguided`);
  return {
    affordable: async (wanted) => wanted,
    async attempt(number, intention, earlier) {
      const unguided = (): number =>
        number <= ANCHORS ? number - 1 : ANCHORS + Math.floor(habit.uniform() * (all.length - ANCHORS));
      const approach = intention ?? (all[unguided()] as string);
      const { right, credit } = names.get(approach) as Strategy;
      const luck = seeded(`${seed} ${approach} ${earlier.filter((trial) => trial.approach === approach).length}`);
      const final = luck.uniform() < SUCCESS && right;
      const f2p = final ? 1 : Math.min(0.99, Math.max(0, credit + noise * luck.normal()));
      return { approach, score: f2p + 1 / 60, progress: f2p > 0, patchKey: approach, final };
    },
  };
}
