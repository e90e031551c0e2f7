import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import { type RecipeChange, type RepairRequest, recipeChangeSchema } from "../../core/repair.js";
import { clip } from "../../core/text.js";
import type { ModelContext } from "../loop/context.js";
import { converse } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import { bash } from "../tools/bash.js";
import { Workspace } from "../tools/workspace.js";

const setup: Role<RecipeChange> = {
  name: "setup",
  tools: [bash],
  submit: { name: "submit_setup", schema: recipeChangeSchema },
};

const STEPS = 8;
/** Of each of the run's own caps, so that most is left for the issue. */
const SHARE_OF_BUDGET = 0.15;

/** Asks for a better recipe. Its set-up will run with network, which is why this role is never shown the issue or its comments. */
export async function repairSetup(context: ModelContext, request: RepairRequest): Promise<RecipeChange | null> {
  const { config, journal, ledger } = context;
  const workspace = new Workspace(journal, request.open);
  try {
    const ending = await converse(
      { ...context, ledger: ledger.share(SHARE_OF_BUDGET), steering: undefined },
      {
        path: `setup/${request.round}`,
        role: setup,
        settings: { ...config.agents.reporter, steps: STEPS },
        task: prompt("setup", "task", {
          ...request,
          failed: { ...request.failed, output: clip(request.failed.output, 6000) },
        }),
        workspace,
        review: async (result) => ({ kind: "accepted", result }),
      },
    );
    return ending.kind === "accepted" ? ending.result : null;
  } catch (error) {
    rethrowOutage(error);
    if (error instanceof ExplainedError) return null;
    throw error;
  } finally {
    await workspace.close();
  }
}
