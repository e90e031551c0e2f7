import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import type { Config } from "../core/config/schema.js";
import type { ProjectEnvironment } from "./project-environment.js";
import { type Recipe, setupCommands } from "./recipe.js";

/**
 * Settings that keep a recipe as it is, as YAML. For a repair, they are only what it changed in `origin`. Null when the
 * repository's own settings say it all.
 */
export function snippetOf(
  recipe: Recipe,
  { build }: ProjectEnvironment,
  settings: Config["environment"],
  origin: Recipe | undefined,
): string | null {
  const valuesOf = (each: Recipe): Record<string, unknown> => ({
    packages: each.packages,
    setup: setupCommands(each.setup),
    start: each.start,
    build: each === recipe ? build : each.build,
    test: each.test,
  });
  // Configured set-up turns the reading of CI off, so a recipe from there must then be given whole.
  const before =
    origin && (origin.source === null || isDeepStrictEqual(origin.setup, recipe.setup)) ? valuesOf(origin) : {};
  const configured: Record<string, unknown> = settings;
  const entries = Object.entries(valuesOf(recipe)).filter(
    ([key, value]) => configured[key] === null && value !== null && !isDeepStrictEqual(value, before[key] ?? []),
  );
  const hasSetup = entries.some(([key]) => key === "setup");
  const needed = recipe.variables.filter(([name]) => /^(VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT)$/.test(name));
  const variables = [...(hasSetup ? needed : []), ...(entries.length > 0 ? recipe.testVariables : [])];
  if (variables.length > 0) entries.push(["env", Object.fromEntries(variables)]);
  return entries.length > 0 ? stringify({ environment: Object.fromEntries(entries) }, { lineWidth: 0 }) : null;
}
