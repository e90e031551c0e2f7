import { z } from "zod";

const samples = (most: number, usual: number, description: string) =>
  z.int().min(1).max(most).default(usual).describe(description);

export const agentlessSchema = z.strictObject({
  patch_samples: samples(100, 6, "Patches sampled in each attempt, shared among the location sets."),
  reproduction_samples: samples(100, 3, "Reproductions sampled, of which one is kept."),
  location_sets: samples(10, 2, "Separate answers to which lines must change."),
});
