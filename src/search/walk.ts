import type { SearchSettings } from "../core/config/search.js";
import type { Vector } from "../core/ports/embedder.js";
import type { Move } from "./decoder.js";
import type { Random } from "./random.js";
import type { Trial } from "./trials.js";
import { lengthOf, moved, spreadOf, unit } from "./vectors.js";

export interface Visit {
  place: Vector;
  trial: Trial;
}

const KICK_GROWTH = 0.02;
/** Anchors closer than this share of their length say the same thing, and give no scale. */
const COINCIDENT = 0.01;
/** How much more of a step follows the slope than goes at random. */
const LEAN = 2;

/** Where an intention search stands, and the rules by which it moves. */
export class Walk {
  readonly #visits: Visit[];
  readonly #anchorSpread: number;
  #here: Visit;
  /** Rounds since the last new best, and since the last new best or new patch. */
  #flat = 0;
  #idle = 0;
  #round = 0;

  constructor(
    anchors: Visit[],
    private readonly settings: SearchSettings,
    private readonly random: Random,
  ) {
    this.#visits = [...anchors];
    this.#here = bestOf(anchors);
    const spread = spreadOf(anchors.map(({ place }) => place));
    this.#anchorSpread = spread > COINCIDENT * lengthOf(this.#here.place) ? spread : 0;
  }

  get isOver(): boolean {
    return this.#round >= this.settings.rounds || this.#idle >= this.settings.patience;
  }

  get hasJustImproved(): boolean {
    return this.#round > 0 && this.#flat === 0;
  }

  /**
   * Partial credit can peak far from the fix. A climb is given up once it has been flat for `stagnation` rounds, or
   * for as many as are left, so that even a short search spends its end elsewhere.
   */
  get #leadsNowhere(): boolean {
    const { stagnation, rounds } = this.settings;
    return this.#flat >= Math.min(stagnation, rounds - this.#round);
  }

  nextMove(): Pick<Move<unknown>, "kick" | "aim"> {
    const { kick_probability, kick_step, local_step, rounds } = this.settings;
    const isClimb = this.#visits.some(({ trial }) => trial.progress);
    const leaves = isClimb && this.#leadsNowhere;
    const kick = !isClimb || leaves || this.random.uniform() < kick_probability + KICK_GROWTH * this.#flat;
    // Steps shrink as a search closes in, which one that leaves its climb is not doing.
    const annealing = leaves ? 1 : 0.5 ** (this.#round / Math.max(1, rounds - 1));
    const step = (kick ? kick_step : local_step) * annealing;
    const uphill = isClimb ? slopeOf(this.#visits) : null;
    const { place } = this.#here;
    const aim = (landmarks: Vector[]): Vector => {
      const scale = this.#anchorSpread || spreadOf(landmarks) || lengthOf(place);
      const noise = this.random.direction(place.length);
      return moved(place, uphill ? unit(moved(noise, uphill, leaves ? -LEAN : LEAN)) : noise, step * scale);
    };
    return { kick, aim };
  }

  endRound(visits: Visit[]): void {
    const best = bestOf(visits);
    const isNewBest = best.trial.score > bestOf(this.#visits).trial.score;
    const known = new Set(this.#visits.map(({ trial }) => trial.patchKey));
    const isNewPatch = visits.some(({ trial }) => trial.patchKey !== null && !known.has(trial.patchKey));
    if (best.trial.score > 0 && best.trial.score >= this.#here.trial.score) this.#here = best;
    this.#flat = isNewBest ? 0 : this.#flat + 1;
    this.#idle = isNewBest || isNewPatch ? 0 : this.#idle + 1;
    this.#visits.push(...visits);
    this.#round++;
  }
}

function bestOf(visits: Visit[]): Visit {
  return visits.reduce((best, visit) => (visit.trial.score > best.trial.score ? visit : best));
}

/** The direction from the worse places to the better ones, or null when all scored alike. */
function slopeOf(visits: Visit[]): Vector | null {
  // A patch that was rejected before any test ran says nothing of its place.
  const scored = visits.filter(({ trial }) => trial.score > 0);
  const [first] = scored;
  if (!first || scored.every(({ trial }) => trial.score === first.trial.score)) return null;
  const mean = scored.reduce((sum, { trial }) => sum + trial.score, 0) / scored.length;
  const slope = scored.reduce<Vector>(
    (sum, { place, trial }) => moved(sum, place, trial.score - mean),
    new Float32Array(first.place.length),
  );
  return lengthOf(slope) > 0 ? unit(slope) : null;
}
