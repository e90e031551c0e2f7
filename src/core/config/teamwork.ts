import { z } from "zod";

export const delegationSchema = z.strictObject({
  depth: z.int().min(0).max(3).default(1).describe("How many helpers deep a task may be handed on; 0 allows none."),
  steps: z.int().min(1).default(20).describe("Model calls in one helper's conversation."),
});

export const reviewSchema = z.strictObject({
  method: z
    .enum(["none", "round-robin", "moderated"])
    .default("none")
    .describe("Whether the agents discuss the chosen patch, and whether they speak in turn or as a moderator chooses."),
  turns: z.int().min(1).max(20).default(6).describe("The most times that anyone speaks, in all."),
});
