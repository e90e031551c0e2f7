import type { Config } from "../core/config/schema.js";
import type { SandboxKind } from "../core/ports/sandbox.js";
import type { RecipeChange } from "../core/repair.js";
import { type Recipe, withPackages, writtenSetup } from "./recipe.js";

/** A repair never replaces what a maintainer configured. */
export function repaired(
  recipe: Recipe,
  proposal: RecipeChange,
  settings: Config["environment"],
  kind: SandboxKind,
): Recipe {
  const mayChangeSetup = settings.setup === null;
  const own = mayChangeSetup && proposal.setup ? writtenSetup("repaired", proposal.setup) : recipe.setup;
  const build = settings.build === null ? proposal.build : undefined;
  const changed: Recipe = {
    ...recipe,
    isRepaired: true,
    setup: { ...own, unprivileged: [...own.unprivileged, ...(mayChangeSetup ? (proposal.more_setup ?? []) : [])] },
    ...(build && { build, buildIsDetected: false, warmUp: build }),
    test: (settings.test === null && proposal.test) || recipe.test,
  };
  if (build) changed.setup.refresh = [];
  return settings.packages === null ? withPackages(changed, proposal.packages ?? [], kind) : changed;
}
