import type { SearchSettings } from "../core/config/search.js";
import { mostAttempts, type Objective, type Trial, Trials } from "./trials.js";

/** Best of N: as many unguided attempts as an intention search with these settings could make. */
export async function resample<Tried extends Trial>(
  objective: Objective<Tried>,
  settings: SearchSettings,
): Promise<Tried[]> {
  const trials = new Trials(objective, settings.parallel);
  await trials.unguidedUpTo(mostAttempts(settings));
  return trials.all;
}
