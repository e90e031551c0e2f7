import { z } from "zod";

const whole = (least: number, most: number, usual: number, description: string) =>
  z.int().min(least).max(most).default(usual).describe(description);
const share = (usual: number, description: string) => z.number().min(0).max(1).default(usual).describe(description);
const step = (usual: number, description: string) => z.number().min(0).max(1000).default(usual).describe(description);

export const searchSchema = z.strictObject({
  method: z
    .enum(["none", "resample", "intention"])
    .default("intention")
    .describe("What follows when the first attempt fails."),
  bootstrap: whole(1, 100, 2, "Unguided attempts, the first included."),
  rounds: whole(0, 1000, 3, "Further rounds of attempts."),
  neighbours: whole(1, 16, 1, "Attempts in each round."),
  parallel: whole(1, 16, 1, "Attempts that may run side by side. The first always runs alone."),
  decoder: z
    .enum(["pool", "soft-token"])
    .default("pool")
    .describe("What turns a vector into an intention; `soft-token` needs the operator's own server."),
  pool_size: whole(1, 50, 12, "Intentions that the strategist is asked for at a time."),
  tabu_similarity: share(0.63, "An intention whose cosine to a tried one reaches this is tabu."),
  tenure: whole(0, 10_000, 50, "Attempts for which a tried intention stays tabu."),
  kick_probability: share(0.25, "The chance of a long jump, which grows by 0.02 with each round without a new best."),
  stagnation: whole(1, 1000, 5, "Rounds without a new best after which the search leaves its climb."),
  patience: whole(1, 1000, 3, "Rounds in a row with no new best and no new patch that end the search."),
  local_step: step(0.5, "A local move's first length, in distances between anchors."),
  kick_step: step(2, "A long jump's first length, in distances between anchors."),
});

export type SearchSettings = z.infer<typeof searchSchema>;
