import type { Vector } from "../../src/core/ports/embedder.js";
import type { Random } from "../../src/search/random.js";
import { distance, moved, unit } from "../../src/search/vectors.js";

export interface Strategy {
  vector: Vector;
  /** The share of the reproduction that passes when an attempt with it does not solve the issue. */
  credit: number;
  right: boolean;
}

export interface Landscape {
  /** What the unguided attempts did. All of them failed, or there would be no search. */
  anchors: Strategy[];
  pool: Strategy[];
  /** The standard deviation of the judge's error in the credit. */
  noise: number;
}

export const ANCHORS = 3;
/** How often an attempt with a right strategy solves the issue. */
export const SUCCESS = 0.7;
const ENTRIES = 24;
const DIMENSIONS = 384;
const CLUSTERS = 8;
const RIGHT_ENTRIES = 2;
/** Strategies for one issue differ in a few ways that matter, and in their wording. */
const TRAITS = 4;
const WORDING = 0.5;
const MOST_CREDIT = 0.9;

function times<Item>(count: number, make: (at: number) => Item): Item[] {
  return Array.from({ length: count }, (_, at) => make(at));
}

function worded(meaning: Vector, random: Random): Vector {
  return unit(moved(meaning, random.direction(DIMENSIONS), WORDING));
}

/** The two entries nearest a hidden target are right. Credit falls with the distance from wherever `peakOf` puts it. */
function sloped(random: Random, peakOf: (target: Vector) => Vector): Landscape {
  const target = random.direction(TRAITS);
  const strategies = times(ANCHORS + ENTRIES, () => {
    const traits = random.direction(TRAITS);
    const meaning = new Float32Array(DIMENSIONS);
    meaning.set(traits);
    const credit = MOST_CREDIT * (1 - distance(traits, peakOf(target)) / 2);
    return { vector: worded(meaning, random), credit, away: distance(traits, target) };
  });
  const entries = strategies.slice(ANCHORS);
  const right = entries.toSorted((a, b) => a.away - b.away).slice(0, RIGHT_ENTRIES);
  return {
    anchors: strategies.slice(0, ANCHORS).map((anchor) => ({ ...anchor, right: false })),
    pool: entries.map((entry) => ({ ...entry, right: right.includes(entry) })),
    noise: 0,
  };
}

function smooth(random: Random): Landscape {
  return sloped(random, (target) => target);
}

/** Eight clusters and no partial credit. One cluster is right, and it holds no anchor. */
function plateau(random: Random): Landscape {
  const centres = times(CLUSTERS, () => random.direction(DIMENSIONS));
  const member = (cluster: number): Strategy => ({
    vector: worded(centres[cluster] as Vector, random),
    credit: 0,
    right: cluster === 0,
  });
  const anchors = times(ANCHORS, () => member(1 + Math.floor(random.uniform() * (CLUSTERS - 1))));
  const pool = times(ENTRIES, (at) => member(at % CLUSTERS));
  return { anchors, pool: shuffled(pool, random), noise: 0 };
}

/** Partial credit peaks opposite the answer. */
function deceptive(random: Random): Landscape {
  return sloped(random, (target) => target.map((value) => -value));
}

function noisy(random: Random): Landscape {
  return { ...smooth(random), noise: 0.25 };
}

/** The smooth scores, shuffled among the entries, so that a vector says nothing of its worth. */
function structureless(random: Random): Landscape {
  const landscape = smooth(random);
  const pool = shuffled(landscape.pool, random).map((entry, at) => ({
    ...entry,
    vector: landscape.pool[at]?.vector as Vector,
  }));
  return { ...landscape, pool };
}

export function shuffled<Item>(items: Item[], random: Random): Item[] {
  return items
    .map((item) => ({ item, place: random.uniform() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

export const LANDSCAPES = { smooth, plateau, deceptive, noisy, structureless };
