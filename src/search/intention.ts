import type { SearchSettings } from "../core/config/search.js";
import { ExplainedError, rethrowOutage } from "../core/errors.js";
import type { Vector } from "../core/ports/embedder.js";
import type { Decoder, Intention } from "./decoder.js";
import type { Random } from "./random.js";
import { Tabu } from "./tabu.js";
import { mostAttempts, type Objective, type Trial, Trials } from "./trials.js";
import { type Visit, Walk } from "./walk.js";

export interface Guide<Tried> {
  decoder: Decoder<Tried>;
  random: Random;
  /** Intentions that earlier runs tried in vain. */
  earlier: string[];
  /** Told of each round before it is tried. `first` is the number of its first attempt. */
  onRound?(round: { first: number; intentions: string[] }): Promise<unknown>;
  /** The decoder has failed, so the attempts that are left go unguided. */
  onLost(reason: string): void;
}

interface Position {
  walk: Walk;
  tabu: Tabu;
}

/** Tabu search over intentions, from anchors that unguided attempts leave. */
export async function searchIntentions<Tried extends Trial>(
  objective: Objective<Tried>,
  settings: SearchSettings,
  guide: Guide<Tried>,
): Promise<Tried[]> {
  const trials = new Trials(objective, settings.parallel);
  await trials.unguidedUpTo(settings.bootstrap);
  if (settings.rounds === 0 || !(await trials.canGoOn())) return trials.all;

  async function resampleInstead(error: unknown): Promise<null> {
    rethrowOutage(error);
    if (!(error instanceof ExplainedError)) throw error;
    guide.onLost(error.message);
    await trials.unguidedUpTo(mostAttempts(settings));
    return null;
  }

  const position = await start(trials.all, settings, guide).catch(resampleInstead);
  while (position && !position.walk.isOver && (await trials.canGoOn())) {
    const intentions = await choose(position, trials.all, settings, guide).catch(resampleInstead);
    const texts = intentions?.map(({ text }) => text) ?? [];
    if (texts.length > 0) await guide.onRound?.({ first: trials.all.length + 1, intentions: texts });
    const round = await trials.run(texts);
    if (!intentions || round.length === 0) break;
    position.walk.endRound(visitsOf(round, intentions));
  }
  return trials.all;
}

async function start<Tried extends Trial>(
  tried: Tried[],
  settings: SearchSettings,
  { decoder, earlier, random }: Guide<Tried>,
): Promise<Position> {
  const points = await decoder.embed("anchors", [...tried.map(({ approach }) => approach), ...earlier]);
  const anchors = points.slice(0, tried.length).map((point) => ({ ...point, place: point.vector }));
  const tabu = new Tabu(settings, points.slice(tried.length));
  for (const anchor of anchors) tabu.add(anchor);
  return { walk: new Walk(visitsOf(tried, anchors), settings, random), tabu };
}

/** One round's intentions. Each is tabu from the moment it is chosen, so neighbours differ. */
async function choose<Tried extends Trial>(
  { walk, tabu }: Position,
  tried: Tried[],
  { neighbours }: SearchSettings,
  { decoder }: Guide<Tried>,
): Promise<Intention[]> {
  const chosen: Intention[] = [];
  while (chosen.length < neighbours) {
    const path = String(tried.length + chosen.length + 1);
    const improved = walk.hasJustImproved && chosen.length === 0;
    const intention = await decoder.decode({ ...walk.nextMove(), path, tabu, tried, improved });
    if (!intention) break;
    tabu.add(intention);
    chosen.push(intention);
  }
  return chosen;
}

function visitsOf(trials: Trial[], intentions: Intention[]): Visit[] {
  return trials.map((trial, at) => ({ trial, place: intentions[at]?.place as Vector }));
}
