import { z } from "zod";

export const searchSchema = z.strictObject({
  method: z
    .enum(["none", "resample", "intention"])
    .default("intention")
    .describe("What follows when the first attempt fails."),
  bootstrap: z.int().min(1).max(100).default(2).describe("Unguided attempts, the first included."),
  rounds: z.int().min(0).max(1000).default(3).describe("Further rounds of attempts."),
});

export type SearchSettings = z.infer<typeof searchSchema>;
