import type { RecipeRecord } from "../../core/environment.js";
import { code } from "../../core/markdown/safe.js";
import { oneLine } from "../../core/text.js";

/** What a maintainer is told, before any agent has seen the issue, when no recipe works. */
export function recipeWarning(recipe: RecipeRecord | undefined): string | null {
  if (!recipe?.fault || recipe.isUsable) return null;
  const { problem, command } = recipe.fault;
  return `**Fix-Me could not get this repository's tests to work, so a patch may be unverified.** With the best commands that it found, ${problem}${command && ` (${code(oneLine(command, 200))})`}. Fix-Me's \`check\` command shows the output, and what to set under \`environment\` in \`.github/fix-me.yml\`.`;
}
