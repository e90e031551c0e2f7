import type { SearchSettings } from "../core/config/search.js";
import type { Vector } from "../core/ports/embedder.js";
import type { Move } from "./decoder.js";
import type { Random } from "./random.js";
import type { Trial } from "./trials.js";
import { lengthOf, moved, spreadOf } from "./vectors.js";

export interface Visit {
  place: Vector;
  trial: Trial;
}

const KICK_GROWTH = 0.02;
/** Anchors closer than this share of their length say the same thing, and give no scale. */
const COINCIDENT = 0.01;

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

  nextMove(): Pick<Move<unknown>, "kick" | "aim"> {
    const { stagnation, kick_probability, kick_step, local_step, rounds } = this.settings;
    const kick =
      !this.#visits.some(({ trial }) => trial.progress) ||
      this.#flat >= stagnation ||
      this.random.uniform() < kick_probability + KICK_GROWTH * this.#flat;
    const step = (kick ? kick_step : local_step) * 0.5 ** (this.#round / Math.max(1, rounds - 1));
    const { place } = this.#here;
    const aim = (landmarks: Vector[]): Vector => {
      const scale = this.#anchorSpread || spreadOf(landmarks) || lengthOf(place);
      return moved(place, this.random.direction(place.length), step * scale);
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
