import { z } from "zod";
import { DEBIAN_PACKAGE, type RecipeFault } from "./environment.js";
import type { Sandbox } from "./ports/sandbox.js";

const commands = z.array(z.string().min(1));
const INSIDE = /^(?!\/)(?!(.*\/)?\.\.(\/|$)).+$/;

/** A change to a recipe. What it leaves out stays as it was. */
export const recipeChangeSchema = z.object({
  setup: commands.optional().describe("Replaces all the set-up commands."),
  more_setup: commands.optional().describe("Runs after the present set-up commands."),
  packages: z.array(z.string().regex(DEBIAN_PACKAGE)).optional().describe("Debian packages to add."),
  build: commands.optional().describe("Runs without network before the tests, for every patch."),
  test: z.string().min(1).optional(),
  failing_test: z
    .object({ path: z.string().regex(INSIDE, "expected a path inside the repository"), content: z.string() })
    .optional()
    .describe("With a test command that writes JUnit or TAP itself: a file that makes one test fail."),
});
export type RecipeChange = z.infer<typeof recipeChangeSchema>;

export interface RepairRequest {
  failed: RecipeFault;
  setup: string[];
  build: string[];
  test: string | null;
  /** 1 or 2. */
  round: number;
  /** The checkout with what did install, without network. The caller closes it. */
  open(): Promise<Sandbox>;
}

/** Proposes a change to a recipe that did not work, or null to give up. */
export type Repair = (request: RepairRequest) => Promise<RecipeChange | null>;
